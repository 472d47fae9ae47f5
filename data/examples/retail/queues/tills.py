#!/usr/bin/python3
"""Plays the shops' tills: sends the order lines of retail.db that are not sent yet, as XML.

Usage: tills.py AMQP_URL. Shops 1 to 4 use the real-time queue, and the others the bulk one.
"""

import itertools
import sqlite3
import sys
from xml.etree.ElementTree import Element, SubElement, tostring

import pika

LIVE, BULK = "millrace-retail.live", "millrace-retail.bulk"
HEAD = ("order_id", "shop_id", "customer_id", "sold_on")
ITEM = ("line", "product_id", "quantity", "price")


def fill(element, row, names):
    for name in names:
        if row[name] is not None:
            SubElement(element, name).text = str(row[name])
    return element


db = sqlite3.connect("retail.db")
db.row_factory = sqlite3.Row
db.execute("CREATE TABLE IF NOT EXISTS sent (order_id, line, PRIMARY KEY (order_id, line))")
unsent = "FROM order_lines WHERE (order_id, line) NOT IN sent"
with db, pika.BlockingConnection(pika.URLParameters(sys.argv[1])) as connection:
    channel = connection.channel()
    for queue in (LIVE, BULK):
        channel.queue_declare(queue, durable=True)
    channel.tx_select()
    rows = db.execute(f"SELECT * {unsent} ORDER BY order_id * 7919 % 1009, order_id, line")
    for order, (*lines,) in itertools.groupby(rows, lambda row: row["order_id"]):
        sale = fill(Element("sale"), lines[0], HEAD)
        for line in lines:
            fill(SubElement(sale, "item"), line, ITEM)
        properties = pika.BasicProperties(delivery_mode=2, message_id=f"{order}/{lines[0]['line']}")
        channel.basic_publish("", LIVE if lines[0]["shop_id"] <= 4 else BULK, tostring(sale), properties)
    channel.tx_commit()
    db.execute(f"INSERT INTO sent SELECT order_id, line {unsent}")
