"""A small web app for real pods. Its environment chooses its log format and its faults."""

import json
import logging
import os
import random
import signal
import socket
import sys
import threading
import time
import traceback
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

setting = os.environ.get
BEGAN = time.monotonic()
# Each is a routine line and an error, as that runtime's usual logger writes them.
FORMATS = {
    "java": (
        "{time}  INFO 1 --- [nio-8080-exec-{n}] c.e.shop.Orders : {text}",
        "{time} ERROR 1 --- [nio-8080-exec-{n}] c.e.shop.Orders : Request {id} failed\n"
        "java.lang.IllegalStateException: {text}\n\tat c.e.shop.Orders.get(Orders.java:{n})\n"
        "\tat java.base/java.lang.Thread.run(Thread.java:1583)",
    ),
    "go": (
        '{{"level":"info","ts":"{time}","msg":"{text}"}}',
        '{{"level":"error","ts":"{time}","caller":"shop/orders.go:{n}","msg":"{text}","id":"{id}"}}',
    ),
    "node": (
        '{{"level":30,"time":{n},"pid":1,"msg":"{text}"}}',
        "Error: {text}\n    at get (/app/orders.js:{n}:11)\n    at node:internal/process:95:5",
    ),
    "dotnet": (
        "info: Shop.Orders[0]\n      {text}",
        "fail: Shop.Orders[{n}]\n      Request {id} failed\n"
        "      System.InvalidOperationException: {text}\n"
        "         at Shop.Orders.Get() in /src/Orders.cs:line {n}",
    ),
}


class Formatter(logging.Formatter):
    def format(self, record):
        style, text, now = setting("FORMAT"), record.getMessage(), self.formatTime(record)
        if style == "json":
            trace = record.exc_info and self.formatException(record.exc_info)
            fields = {"asctime": now, "levelname": record.levelname, "message": text}
            return json.dumps(fields | {"exc_info": trace})
        if style in FORMATS:
            line = FORMATS[style][record.levelno >= logging.ERROR]
            return line.format(time=now, text=text, n=random.randint(1, 99), id=uuid.uuid4())
        return super().format(record)


def use_the_database():
    host, _, port = setting("DATABASE").partition(":")
    with socket.create_connection((host, int(port)), 1) as connection:
        connection.sendall(f"AUTH {setting('PASSWORD')}\r\n".encode())
        if (answer := connection.recv(99).decode().strip()) != "+OK":
            raise PermissionError(answer)


def work():
    if setting("DATABASE"):
        use_the_database()
    if time.monotonic() - BEGAN < float(setting("WARM_UP", 0)):
        raise TimeoutError("the cache is still cold")
    if random.random() < float(setting("FAILS", 0)):
        raise LookupError(setting("ERROR", "no stock"))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status = 200
        try:
            if self.path != "/healthz":
                work()
        except (OSError, LookupError) as error:
            status = 500
            user = random.choice(["ann", "bob", "carol", "dave", "erin", "frank"])
            logging.exception("%s, for %s at %s", error, user, self.client_address[0])
        self.send_response(status)
        self.end_headers()

    def log_message(self, text, *values):
        logging.info((text % values).replace('"', "" if setting("FORMAT") in FORMATS else '"'))


def stop(*_):
    for _ in range(int(setting("ERRORS_AT_EXIT", 0))):
        logging.error("connection pool closed with work outstanding")
    sys.exit(0)


def keep_working():
    while True:
        try:
            work()
        except (OSError, LookupError):
            traceback.print_exc()
        time.sleep(2)


handler = logging.StreamHandler()
handler.setFormatter(Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
logging.basicConfig(level=logging.INFO, handlers=[handler])
signal.signal(signal.SIGTERM, stop)
if setting("DIES_AFTER"):
    threading.Timer(float(setting("DIES_AFTER")), os._exit, [3]).start()
time.sleep(float(setting("STARTS_IN", 0)))
if setting("WORKER"):
    keep_working()
ThreadingHTTPServer((setting("HOST", ""), int(setting("PORT", 8080))), Handler).serve_forever()
