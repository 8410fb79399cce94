// The tables of `pg_catalog` about kinds of objects that Ferry does not have. Tools join them, and find no rows.
import type { Declaration } from "./relation.js";

const empty = (oid: number, columns: string): Declaration => ({ oid, columns });

export const ABSENT_OBJECTS: Readonly<Record<string, Declaration>> = {
  pg_attrdef: empty(2604, "oid:oid adrelid:oid adnum:int2 adbin"),
  pg_auth_members: empty(1261, "roleid:oid member:oid grantor:oid admin_option:bool"),
  pg_depend: empty(2608, "classid:oid objid:oid objsubid:int4 refclassid:oid refobjid:oid refobjsubid:int4 deptype"),
  pg_description: empty(2609, "objoid:oid classoid:oid objsubid:int4 description"),
  pg_extension: empty(3079, "oid:oid extname extowner:oid extnamespace:oid extrelocatable:bool extversion"),
  pg_inherits: empty(2611, "inhrelid:oid inhparent:oid inhseqno:int4 inhdetachpending:bool"),
  pg_matviews: {
    columns: "schemaname matviewname matviewowner tablespace hasindexes:bool ispopulated:bool definition",
  },
  pg_opclass: empty(
    2616,
    "oid:oid opcmethod:oid opcname opcnamespace:oid opcowner:oid opcfamily:oid opcintype:oid opcdefault:bool",
  ),
  pg_policy: empty(3256, "oid:oid polname polrelid:oid polcmd polpermissive:bool polroles:oid[] polqual polwithcheck"),
  pg_publication: empty(6104, "oid:oid pubname pubowner:oid puballtables:bool"),
  pg_publication_namespace: empty(6237, "oid:oid pnpubid:oid pnnspid:oid"),
  pg_publication_rel: empty(6106, "oid:oid prpubid:oid prrelid:oid prqual prattrs:int2[]"),
  pg_sequence: empty(
    2224,
    "seqrelid:oid seqtypid:oid seqstart:int8 seqincrement:int8 seqmax:int8 seqmin:int8 seqcache:int8 seqcycle:bool",
  ),
  pg_shdescription: empty(2396, "objoid:oid classoid:oid description"),
  pg_statistic_ext: empty(
    3381,
    "oid:oid stxrelid:oid stxname stxnamespace:oid stxowner:oid stxstattarget:int4 stxkeys:int2[] stxkind:text[]",
  ),
  pg_tablespace: empty(1213, "oid:oid spcname spcowner:oid spcacl:text[] spcoptions:text[]"),
  pg_trigger: empty(2620, "oid:oid tgrelid:oid tgparentid:oid tgname tgfoid:oid tgenabled tgisinternal:bool"),
};
