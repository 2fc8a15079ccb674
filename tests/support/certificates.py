"""A certificate authority, and the TLS settings that use it."""

import trustme


class Authority:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        authority = trustme.CA()
        issued = authority.issue_cert("127.0.0.1")
        self.ca_file, self.cert_file, self.key_file = (str(folder / name) for name in ("ca", "cert", "key"))
        authority.cert_pem.write_to_path(self.ca_file)
        issued.cert_chain_pems[0].write_to_path(self.cert_file)
        issued.private_key_pem.write_to_path(self.key_file)
        self.identity = {"cert_file": self.cert_file, "key_file": self.key_file}
