#!/bin/sh
# Loads a star schema from a small shop database and a CSV file.
# Usage: demo.sh MILLRACE FOLDER, where MILLRACE is the absolute path of the runner.
set -eu

runner=$1
folder=$2
example=$(cd "$(dirname "$0")" && pwd)
marker=.millrace-demo

# Shows a command as a user would type it, and runs it.
millrace() {
  printf '\n$ millrace %s\n' "$*"
  "$runner" -r shop.millrace "$@"
}

map() {
  millrace map "$1" --into "dw.$1" --key "$2" --sql-file "mappings/$1.sql"
}

if [ -e "$folder" ] && [ ! -e "$folder/$marker" ]; then
  echo "“$folder” exists, and the demo did not make it. Move it away, and try again." >&2
  exit 1
fi

# On a second run, only the demo's own files are replaced.
mkdir -p "$folder/files" "$folder/mappings"
cd "$folder"
touch $marker
rm -f shop.millrace shop.millrace-* shop.db shop.db-* dw.db dw.db-*
cp "$example/countries.csv" files/
cp "$example"/mappings/*.sql mappings/
sqlite3 -bail -init /dev/null shop.db <"$example/shop.sql"
echo "Made $folder/shop.db, with 2,000 orders, and $folder/files/countries.csv."

printf '\n$ millrace init shop.millrace\n'
"$runner" init shop.millrace
millrace connect shop sqlite:shop.db
millrace connect files file:files
millrace connect dw sqlite:dw.db
millrace reverse shop
millrace reverse files
millrace set files.countries key code
map dim_customer customer_id
map dim_product product_id
map dim_date day
map fact_sales order_id,line
map revenue region,category
millrace run --all
millrace preview revenue

cat <<END

The star schema is in $folder/dw.db. Try next:

  cd $folder; PATH="$(dirname "$runner"):\$PATH"
  millrace plan fact_sales         # every statement that a run makes
  sqlite3 shop.db "UPDATE orders SET status = 'cancelled' WHERE id <= 10"
  millrace verify fact_sales       # the target is now behind
  millrace run --all               # only the rows that differ are written
  millrace runs                    # the history
  millrace export design           # the design as XML, for version control
END
