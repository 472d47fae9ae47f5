#!/bin/sh
# Runs under a booted systemd. /manual.sh holds the commands by which the manual starts the agent.
set -eux
trap 'journalctl --no-pager -u millrace-agent@shop' EXIT
unit=millrace-agent@shop

await() {
  for _ in $(seq 300); do
    if "$@"; then return 0; fi
    sleep 0.1
  done
  return 1
}

holds() {
  [ "$(sudo -u millrace sqlite3 -readonly /srv/shop/dw.db 'SELECT sum(total) FROM sales')" = "$1" ]
}

sell() {
  sudo -u millrace sqlite3 -cmd '.timeout 10000' /srv/shop/shop.db "INSERT INTO orders (total) VALUES ($1)"
}

mkdir -m 777 /srv/shop /etc/millrace
chmod 755 /etc/millrace
cd /srv/shop
sqlite3 shop.db 'CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER); INSERT INTO orders VALUES (1, 1)'
chmod 666 shop.db
export DATA=/srv/shop
(umask 077 && echo "DATA=$DATA" >/etc/millrace/shop.env)
millrace init shop.millrace
millrace connect shop 'sqlite:${DATA}/shop.db'
millrace connect dw 'sqlite:${DATA}/dw.db'
millrace reverse shop
millrace map sales --into dw.sales --strategy realtime --sql 'SELECT * FROM shop.orders'

sh -e /manual.sh
await holds 1
sell 10
await holds 11

systemctl kill --signal KILL $unit
sell 100
await holds 111
[ "$(systemctl show --value -p NRestarts $unit)" = 1 ]

systemctl stop $unit
[ "$(systemctl show --value -p Result $unit)" = success ]
[ "$(stat -c %U:%a /var/lib/millrace/shop)" = millrace:750 ]
