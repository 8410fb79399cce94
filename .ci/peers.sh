# Source this to put the programs that the integration tests need on PATH. It installs them once.
ferry_peers=(python=3.11 pyarrow=23 libarrow-flight=23 libarrow-flight-sql=23 grpcurl=1.9)
# The folder is named after the list, so that a changed list gets a fresh one.
ferry_peers_dir="${XDG_CACHE_HOME:-$HOME/.cache}/substrait-ferry/peers-$(echo "${ferry_peers[*]}" | cksum | cut -d' ' -f1)"

if [ ! -f "$ferry_peers_dir/.complete" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on PATH. Install it: it fetches ${ferry_peers[*]} from conda-forge." >&2
    return 1
  fi
  rm -rf "$ferry_peers_dir"
  # Not --quiet, which would also hide why it failed.
  if ! ferry_peers_log=$(micromamba create --yes --prefix "$ferry_peers_dir" --override-channels \
    --channel conda-forge "${ferry_peers[@]}" 2>&1); then
    echo "$ferry_peers_log" >&2
    return 1
  fi
  touch "$ferry_peers_dir/.complete"
fi

# DataFusion 44 needs another Python and an older Arrow, so it has an environment of its own, off PATH.
ferry_datafusion=(python=3.12 datafusion=44 protobuf libarrow-flight)
ferry_datafusion_dir="${ferry_peers_dir%/*}/datafusion-$(echo "${ferry_datafusion[*]}" | cksum | cut -d' ' -f1)"
if [ -z "${DATAFUSION_PYTHON:-}" ] && [ ! -f "$ferry_datafusion_dir/.complete" ]; then
  rm -rf "$ferry_datafusion_dir"
  ferry_peers_log=$(micromamba create --yes --prefix "$ferry_datafusion_dir" --override-channels \
    --channel conda-forge "${ferry_datafusion[@]}" 2>&1) || { echo "$ferry_peers_log" >&2 && return 1; }
  touch "$ferry_datafusion_dir/.complete"
fi
export DATAFUSION_PYTHON="${DATAFUSION_PYTHON:-$ferry_datafusion_dir/bin/python}"

if [ -e "$ferry_peers_dir/bin/node" ]; then
  echo "A peer brought its own node, which would hide the one under test. Remove it from .ci/peers.sh." >&2
  return 1
fi
export PATH="$ferry_peers_dir/bin:$PATH"

# Installs into a folder of its own, once, and prints that folder. These peers stay off PATH.
ferry_peer_apart() {
  local dir="${XDG_CACHE_HOME:-$HOME/.cache}/substrait-ferry/$1-$(echo "$*" | cksum | cut -d' ' -f1)" log
  if [ ! -f "$dir/.complete" ]; then
    rm -rf "$dir"
    if [ "$1" = npm ]; then
      log=$(npm install --prefix "$dir" --no-audit --no-fund "${@:2}" 2>&1)
    else
      log=$(micromamba create --yes --prefix "$dir" --override-channels --channel conda-forge "${@:2}" 2>&1)
    fi || { echo "$log" >&2 && return 1; }
    touch "$dir/.complete"
  fi
  echo "$dir"
}
TEST_TRINO_HOME=$(ferry_peer_apart trino trino-server=434) || return 1
# conda-forge has no httpfs for DuckDB 2.0, so the tests of S3 and HTTP run on the binding that its httpfs fits.
TEST_S3_HOME=$(ferry_peer_apart s3 seaweedfs=4.18 duckdb-extension-httpfs=1.5.1) || return 1
TEST_OLD_DUCKDB_HOME=$(ferry_peer_apart npm @duckdb/node-api@1.5.1-r.2) || return 1
TEST_KUBERNETES_HOME=$(ferry_peer_apart kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd=3.4 kustomize=5) ||
  return 1
TEST_NODE_24_HOME=$(ferry_peer_apart node nodejs=24) || return 1
# conda-forge builds these two for different Pythons.
TEST_DELTA_HOME=$(ferry_peer_apart delta python=3.12 deltalake=1.5 pyarrow) || return 1
TEST_ICEBERG_HOME=$(ferry_peer_apart iceberg python=3.13 pyiceberg=0.11 sqlalchemy pyarrow) || return 1
# Ibis does not take pandas 3, so these stay apart from the data frames below.
TEST_PSYCOPG_HOME=$(ferry_peer_apart psycopg python=3.11 psycopg=3.2 asyncpg sqlalchemy=2.0 pandas ibis-framework-core=12 \
  pyarrow-core pyarrow-hotfix rich) || return 1
export TEST_PSYCOPG_HOME
export TEST_TRINO_HOME TEST_S3_HOME TEST_OLD_DUCKDB_HOME TEST_KUBERNETES_HOME TEST_NODE_24_HOME
TEST_MONGODB_HOME=$(ferry_peer_apart mongodb mongodb=8.0) || return 1
export TEST_DELTA_HOME TEST_ICEBERG_HOME TEST_MONGODB_HOME
TEST_FRAMES_HOME=$(ferry_peer_apart frames python=3.12 pandas=3 polars=1 pyarrow=25 r-arrow=25) || return 1
export TEST_FRAMES_HOME
if [ -n "${FERRY_LONG:-}" ]; then
  TEST_SPARK_HOME=$(ferry_peer_apart spark python=3.11 pyspark=4.1) || return 1
  export TEST_SPARK_HOME
fi
