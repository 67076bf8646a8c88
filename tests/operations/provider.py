"""A small OpenID Connect provider, which signs in whoever `person` says, with no page of its own."""

import hashlib
import json
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT, SECRET = "opc", "the client's secret"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://localhost:{self.server_port}"
        self.key = ec.generate_private_key(ec.SECP256R1())
        # `in_token` overrides the ID token's claims.
        self.person, self.in_token, self.codes = {}, {}, {}
        self.environment = {
            "OPC_OIDC_ISSUER": self.url,
            "OPC_OIDC_CLIENT_ID": CLIENT,
            "OPC_OIDC_CLIENT_SECRET": SECRET,
        }
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, provider = urlsplit(self.path), self.server
        if url.path == "/.well-known/openid-configuration":
            endpoints = {
                f"{n}_endpoint": f"{provider.url}/{n}" for n in ("authorization", "token", "userinfo")
            }
            self.answer({"issuer": provider.url, "jwks_uri": f"{provider.url}/keys", **endpoints})
        elif url.path == "/authorization":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.codes[code] = asked
            result = {"code": code} if provider.person else {"error": "access_denied"}
            back = f"{asked['redirect_uri']}?{urlencode({**result, 'state': asked['state']})}"
            self.answer({}, 302, Location=back)
        else:
            self.answer(provider.person)

    def do_POST(self):
        provider = self.server
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(sent["code"])
        proof = (
            urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode().rstrip("=")
        )
        expected = (CLIENT, SECRET, asked["redirect_uri"], asked["code_challenge"])
        if (sent["client_id"], sent["client_secret"], sent["redirect_uri"], proof) != expected:
            return self.answer({"error": "invalid_grant"}, 400)
        claims = {"iss": provider.url, "aud": CLIENT, "sub": provider.person["sub"], "exp": time.time() + 300}
        token = jwt.encode(claims | provider.in_token, jwt.Key.load(provider.key, "ES256"), "ES256")
        self.answer({"access_token": secrets.token_hex(), "token_type": "Bearer", "id_token": token})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
