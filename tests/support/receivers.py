"""An HTTP and an SMTP server on loopback, which note what they are sent."""

import base64
import email
import email.policy
import http.server
import json
import socketserver
import ssl
import subprocess
import threading
from decimal import Decimal
from types import SimpleNamespace


def certify(folder, name="IP:127.0.0.1"):
    """Makes cert.pem and key.pem for that name, and gives a server's TLS context with them."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    command += f" -addext subjectAltName={name} -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context


class Receiver(socketserver.ThreadingTCPServer):
    """It has its port at once, and refuses connections until it is opened."""

    daemon_threads = True

    def __init__(self, case, tls=None):
        super().__init__(("127.0.0.1", 0), self.Handler, bind_and_activate=False)
        self.server_bind()
        self.case, self.tls, self.received = case, tls, []
        self.url = f"{self.scheme}://127.0.0.1:{self.server_address[1]}"
        case.addCleanup(self.server_close)

    def secure(self):
        """Makes it start each connection with TLS."""
        self.socket = self.tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = self.url.replace("://", "s://")
        return self

    def open(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        self.case.addCleanup(self.shutdown)
        return self

    def handle_error(self, request, address):
        """Clients are killed, and refuse certificates."""


class Webhook(Receiver):
    scheme = "http"
    status = 200  # None: it never answers
    location = None

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            status = self.server.status
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])), parse_float=Decimal)
            self.server.received.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            if status is None:
                self.rfile.read()
                return
            self.send_response(status)
            if self.server.location:
                self.send_header("Location", self.server.location)
            self.end_headers()

        def log_message(self, *arguments):
            pass


class MailServer(Receiver):
    scheme = "smtp"
    password = None
    mechanism = "PLAIN"

    class Handler(socketserver.StreamRequestHandler):
        def ask(self, reply):
            self.connection.sendall(reply.encode() + b"\r\n")
            return self.rfile.readline().decode().rstrip("\r\n")

        def log_in(self, line):
            if line == "AUTH LOGIN":
                self.ask("334 VXNlcm5hbWU6")
                line = self.ask("334 UGFzc3dvcmQ6")
            password = base64.b64decode(line.split()[-1]).decode().split("\0")[-1]
            return "235 welcome" if password == self.server.password else f"535 not {line}"

        def handle(self):
            reply, recipients, secure = "220 test", [], isinstance(self.connection, ssl.SSLSocket)
            while line := self.ask(reply):
                reply = "250 fine"
                if line.startswith("EHLO"):
                    offer = "250-STARTTLS\r\n" if self.server.tls and not secure else ""
                    reply = f"250-test\r\n{offer}250 AUTH {self.server.mechanism}"
                elif line == "STARTTLS":
                    self.connection.sendall(b"220 go on\r\n")
                    self.connection = self.server.tls.wrap_socket(self.connection, server_side=True)
                    self.rfile, secure = self.connection.makefile("rb"), True
                    self.rfile.readline()
                    reply = f"250-test\r\n250 AUTH {self.server.mechanism}"
                elif line.startswith("AUTH"):
                    reply = self.log_in(line)
                elif line.startswith("RCPT"):
                    recipients.append(line[len("RCPT TO:<") : -1])
                elif line == "DATA":
                    self.connection.sendall(b"354 go on\r\n")
                    text = b""
                    while (part := self.rfile.readline()) not in (b".\r\n", b""):
                        text += part
                    message = email.message_from_bytes(text, policy=email.policy.default)
                    self.server.received.append(SimpleNamespace(to=recipients, message=message, secure=secure))
