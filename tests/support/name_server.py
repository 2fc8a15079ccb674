"""A DNS server on loopback that gives every name the same addresses."""

import socket
import struct
import threading
from contextlib import contextmanager
from socketserver import BaseRequestHandler, UDPServer

_A = 1


@contextmanager
def name_server(addresses):
    """Gives its own HOST:PORT. `addresses` is a list that may change meanwhile."""

    class Handler(BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            question = query[12 : query.index(0, 12) + 5]
            found = list(addresses) if int.from_bytes(question[-4:-2]) == _A else []
            header = query[:2] + struct.pack("!5H", 0x8180, 1, len(found), 0, 0)
            records = (struct.pack("!3HIH", 0xC00C, _A, 1, 0, 4) + socket.inet_aton(address) for address in found)
            connection.sendto(header + question + b"".join(records), self.client_address)

    with UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
