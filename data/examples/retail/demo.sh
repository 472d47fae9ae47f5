#!/bin/sh
# Feeds a real-time table and a micro-batch star schema from one journal, and reconciles them.
# Usage: demo.sh MILLRACE FOLDER [AMQP_URL], where MILLRACE is the absolute path of the runner.
# With a URL, the sales come as XML through two queues of that RabbitMQ, which needs python3-pika.
set -eu

runner=$1
folder=$2
broker=${3:-}
example=$(cd "$(dirname "$0")" && pwd)
marker=.millrace-retail

# Shows a command as a user would type it, and runs it.
millrace() {
  printf '\n$ millrace'
  for word; do
    case $word in
      *' '*) printf " '%s'" "$word" ;;
      *) printf ' %s' "$word" ;;
    esac
  done
  echo
  "$runner" -r retail.millrace "$@"
}

map() {
  name=$1
  shift
  millrace map "$name" --into "dw.$name" --sql-file "mappings/$name.sql" "$@"
}

sell() {
  printf '\nWave %s of the sales arrives.\n' "$1"
  sqlite3 -bail -init /dev/null -cmd ".parameter set @wave $1" retail.db <sales.sql
  [ -z "$broker" ] || "$example/queues/tills.py" "$broker"
}

if [ -e "$folder" ] && [ ! -e "$folder/$marker" ]; then
  echo "“$folder” exists, and the demo did not make it. Move it away, and try again." >&2
  exit 1
fi

# On a second run, only the demo's own files are replaced.
mkdir -p "$folder/mappings"
cd "$folder"
touch $marker
rm -f retail.millrace retail.millrace-* retail.db retail.db-* dw.db dw.db-*
cp "$example/sales.sql" .
cp "$example"/mappings/*.sql mappings/
sqlite3 -bail -init /dev/null retail.db <"$example/retail.sql" >/dev/null

printf '$ millrace init retail.millrace\n'
"$runner" init retail.millrace
millrace connect retail sqlite:retail.db
millrace connect dw sqlite:dw.db
millrace reverse retail

if [ -n "$broker" ]; then
  cp "$example/queues/sale.xsd" .
  cp "$example"/queues/*.sql mappings/
  "$example/queues/tills.py" "$broker"
  # The URL may have a password, which the repository must not.
  export RETAIL_BROKER="${broker#*://}"
  millrace connect mq "${broker%%://*}"'://${RETAIL_BROKER}'
  millrace reverse mq millrace-retail.live --as live --schema sale.xsd
  millrace reverse mq millrace-retail.bulk --as bulk --schema sale.xsd
  millrace set mq.bulk priority bulk
fi

map live_sales --key order_id,line
millrace rule dw.live_sales sold 'quantity > 0'
millrace set live_sales strategy realtime
millrace set live_sales freshness 10s

map dim_shop --key shop_id
map dim_product --key product_id
map dim_customer --key customer_id --module scd2 --option time=changed --option unknown=Unknown
map fact_sales --key order_id,line
millrace rule dw.fact_sales sold 'quantity > 0'
millrace rule dw.fact_sales known_product '(product_id) references dw.dim_product'
millrace set fact_sales audit true
for name in dim_shop dim_product dim_customer fact_sales; do
  millrace set $name group star
done
millrace set star strategy micro
millrace set fact_sales freshness 15m

millrace control star_and_live dw.fact_sales --against dw.live_sales \
  --totals 'count(*), sum(amount)' --by 'shop_id, sold_on'
millrace control star_and_source dw.fact_sales --against retail.order_lines \
  --totals 'count(*), sum(amount)' --against-totals 'count(*), sum(quantity * price)' \
  --against-where 'quantity > 0'

for wave in 1 2 3; do
  sell $wave
  millrace run --all --until-idle --balance
done
millrace journals
millrace reconcile
millrace quality fact_sales --history

if [ -n "$broker" ]; then
  printf '\nThe star schema and the real-time table are in %s/dw.db.\n' "$folder"
  echo 'To go on there, set RETAIL_BROKER to what follows :// in the URL.'
  exit
fi

cat <<END

The star schema and the real-time table are in $folder/dw.db. Try next:

  cd $folder; PATH="$(dirname "$runner"):\$PATH"
  millrace rejects fact_sales      # the lines without a quantity
  millrace run live_sales &        # follows each commit
  sqlite3 retail.db "UPDATE order_lines SET quantity = 1 WHERE quantity = 0"
  millrace reconcile               # pending, as the star schema has changes waiting
  millrace reconcile --load        # equal
END
