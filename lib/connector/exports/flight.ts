// A gRPC connection, and the messages of Arrow Flight and Flight SQL.

export { type Address, parseAddress } from "../../client/address.js";
export { Channel, type ChannelCallOptions, type ClientTls, type Peer } from "../../client/channel.js";
export {
  ActionSchema,
  CancelFlightInfoRequestSchema,
  FlightDescriptor_DescriptorType,
  FlightDescriptorSchema,
  type FlightEndpoint,
  type FlightInfo,
  FlightInfoSchema,
  FlightService,
  ResultSchema,
  TicketSchema,
} from "../../gen/arrow/flight/protocol/flight_pb.js";
export {
  ActionBeginTransactionRequestSchema,
  ActionBeginTransactionResultSchema,
  ActionEndTransactionRequest_EndTransaction,
  ActionEndTransactionRequestSchema,
  CommandGetSqlInfoSchema,
  CommandGetTablesSchema,
  CommandStatementSubstraitPlanSchema,
} from "../../gen/arrow/flight/protocol/sql/flight_sql_pb.js";
export { decodeFlightData } from "../../transport/flight-data.js";
