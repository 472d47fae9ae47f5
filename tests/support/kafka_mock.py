"""librdkafka's mock cluster, which speaks Kafka's protocol on loopback, and a producer for it."""

import ctypes
import ctypes.util
import unittest
from ctypes import c_char_p, c_int, c_size_t, c_void_p

PRODUCER, CONSUMER, COPY = 0, 1, 2
BEGINNING, END_OF_PARTITION = -2, -191


class Message(ctypes.Structure):
    _fields_ = [
        ("error", c_int),
        ("topic", c_void_p),
        ("partition", ctypes.c_int32),
        ("body", c_void_p),
        ("length", c_size_t),
        ("key", c_void_p),
        ("key_length", c_size_t),
    ]


class MockKafka:
    """It keeps about 5 MB of each partition, and then drops the oldest."""

    def __init__(self):
        path = ctypes.util.find_library("rdkafka")
        if path is None:
            raise unittest.SkipTest("librdkafka is not installed")
        self.library = ctypes.CDLL(path)
        settings = self.call("conf_new", c_void_p)
        for name, value in {b"test.mock.num.brokers": b"1", b"log_level": b"0", b"linger.ms": b"1"}.items():
            self.call("conf_set", c_int, settings, name, value, None, c_size_t(0))
        self.client = self.call("new", c_void_p, PRODUCER, settings, None, c_size_t(0))
        self.cluster = self.call("handle_mock_cluster", c_void_p, self.client)
        self.url = "kafka://" + self.call("mock_cluster_bootstraps", c_char_p, self.cluster).decode()

    def call(self, name, gives, *arguments):
        function = getattr(self.library, "rd_kafka_" + name)
        function.restype = gives
        result = function(*arguments)
        return c_void_p(result) if gives is c_void_p else result

    def topic(self, name, partitions=1):
        assert self.call("mock_topic_create", c_int, self.cluster, name.encode(), partitions, 1) == 0
        return name

    def publish(self, topic, bodies, partition=0):
        handle = self.call("topic_new", c_void_p, self.client, topic.encode(), None)
        for body in bodies:
            data = body.encode()
            arguments = (handle, partition, COPY, data, c_size_t(len(data)), None, c_size_t(0), None)
            assert self.call("produce", c_int, *arguments) == 0
        assert self.call("flush", c_int, self.client, 60000) == 0
        self.call("topic_destroy", None, handle)

    def read(self, topic, partition):
        """The key and the body of each message. A tombstone's body is None."""
        settings = self.call("conf_new", c_void_p)
        own = {"bootstrap.servers": self.url.removeprefix("kafka://"), "enable.partition.eof": "true"}
        for name, value in (own | {"log_level": "0", "fetch.wait.max.ms": "1"}).items():
            self.call("conf_set", c_int, settings, name.encode(), value.encode(), None, c_size_t(0))
        client = self.call("new", c_void_p, CONSUMER, settings, None, c_size_t(0))
        handle = self.call("topic_new", c_void_p, client, topic.encode(), None)
        self.call("consume_start", c_int, handle, partition, ctypes.c_int64(BEGINNING))
        found, error = [], 0
        while error == 0:
            pointer = self.call("consume", ctypes.POINTER(Message), handle, partition, 60000)
            message = pointer.contents
            if (error := message.error) == 0:
                body = message.body and ctypes.string_at(message.body, message.length)
                found.append((ctypes.string_at(message.key, message.key_length), body))
            self.call("message_destroy", None, pointer)
        self.call("consume_stop", c_int, handle, partition)
        self.call("topic_destroy", None, handle)
        self.call("destroy", None, client)
        assert error == END_OF_PARTITION, error
        return found

    def fail_next(self, request, *errors):
        """Answers the next requests of that number in the protocol with these codes."""
        self.call("mock_push_request_errors", None, self.cluster, request, c_size_t(len(errors)), *errors)

    def set_running(self, running):
        self.call("mock_broker_set_up" if running else "mock_broker_set_down", c_int, self.cluster, 1)

    def close(self):
        self.call("destroy", None, self.client)
