"""The process behind servers.Ftp. It serves `root` in the current folder."""
import logging
import sys

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_DTPHandler, TLS_FTPHandler
from pyftpdlib.log import config_logging
from pyftpdlib.servers import FTPServer


class EarlyHandshakeHandler(TLS_DTPHandler):
    """pyftpdlib hangs up on a TLS handshake that comes before the command, as libcurl's does."""

    def readable(self):
        return self._ssl_accepting or super().readable()


class ImplicitTlsHandler(TLS_FTPHandler):
    """Shakes hands first, and greets afterwards."""

    def handle(self):
        self.secure_connection(self.ssl_context)

    def handle_ssl_established(self):
        super().handle()


def admit_to_cutting_listings(handler):
    """Ends every transfer with the words that Pure-FTPd has for a folder past its limit."""
    respond = handler.respond
    handler.respond = lambda self, text, *rest, **options: respond(
        self, text.replace("226 ", "226-Output truncated to 10000 matches\r\n226 "), *rest,
        **options)


def main(host, port, username, password, tls, listing):
    TLS_FTPHandler.dtp_handler = EarlyHandshakeHandler
    handler = {"none": FTPHandler, "explicit": TLS_FTPHandler, "implicit": ImplicitTlsHandler}[tls]
    handler.authorizer = DummyAuthorizer()
    handler.authorizer.add_user(username, password, "root", perm="elradfmw")
    handler.auth_failed_timeout = 0
    handler.certfile, handler.keyfile = "certificate.pem", "key.pem"
    handler.tls_control_required = handler.tls_data_required = True
    if listing == "cut":
        admit_to_cutting_listings(handler)
    if listing == "list":
        del handler.proto_cmds["MLSD"], handler.proto_cmds["MLST"]
    config_logging(logging.DEBUG)
    FTPServer((host, int(port)), handler).serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
