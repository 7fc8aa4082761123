"""One loopback server that stands in for AWS, Google, Entra ID and GitHub's token service.

It gives tokens only for the right fake credentials, and is the API server's webhook for them.
"""

import base64
import hashlib
import hmac
import json
import secrets
import time
from datetime import UTC, datetime
from urllib.parse import parse_qsl, quote, urlsplit

from tests.kube.kubeconfigs import MARKER, V1
from tests.kube.servers import Scripted

CLUSTER, REGION, ROLE = "production", "eu-west-1", "arn:aws:iam::111122223333:role/deploy"
SERVER_ID, TENANT, CLIENT = "aks-server", "shop-tenant", "deploy-app"
ACCOUNT = "deploy@shop.iam.gserviceaccount.com"
SECRET, REQUEST_TOKEN = f"{MARKER}-client-secret", f"{MARKER}-request-token"
AWS_SECRETS = {"job": f"{MARKER}-job-key", "role": f"{MARKER}-role-key"}  # by key ID
AWS_KEYS = {"AWS_ACCESS_KEY_ID": "job", "AWS_SECRET_ACCESS_KEY": AWS_SECRETS["job"]}
EMAIL_SCOPE = "https://www.googleapis.com/auth/userinfo.email"


def exec_user(command, *arguments):
    spec = {"apiVersion": V1, "interactiveMode": "Never", "command": command}
    return {"exec": spec | {"args": list(arguments)}}


EKS = ("--region", REGION, "eks", "get-token", "--cluster-name", CLUSTER, "--output", "json")
AKS = ("get-token", "--login", "azurecli", "--server-id", SERVER_ID)


class Clouds(Scripted):
    """`lifetime` is that of the next tokens. The next `outages` requests for one get a 503."""

    def __init__(self, authority, folder):
        self.lifetime, self.outages, self.issued = 3600, 0, {}
        self._roots, self._folder = str(authority.certificate), folder
        super().__init__(self._serve, authority.issue(folder / "cloud", "cloud").server_context())

    @property
    def github(self):
        return {
            "SSL_CERT_FILE": self._roots,
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/github?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": REQUEST_TOKEN,
        }

    @property
    def aws(self):
        return {"AWS_ENDPOINT_URL_STS": self.url, "AWS_CA_BUNDLE": self._roots}

    @property
    def azure(self):
        identity = {"AZURE_CLIENT_ID": CLIENT, "AZURE_TENANT_ID": TENANT}
        return self.github | identity | {"AZURE_AUTHORITY_HOST": self.url}

    @property
    def gcp(self):
        """With a file of the form that google-github-actions/auth writes."""
        impersonation = f"{self.url}/v1/projects/-/serviceAccounts/{ACCOUNT}:generateAccessToken"
        credentials = {
            "type": "external_account",
            "audience": "//iam.googleapis.com/projects/1/locations/global/"
            "workloadIdentityPools/ci/providers/github",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"{self.url}/google",
            "service_account_impersonation_url": impersonation,
            "credential_source": {
                "url": f"{self.url}/github?audience=google",
                "headers": {"Authorization": f"Bearer {REQUEST_TOKEN}"},
                "format": {"type": "json", "subject_token_field_name": "value"},
            },
        }
        path = self._folder / "gha-creds.json"
        path.write_text(json.dumps(credentials))
        return {"SSL_CERT_FILE": self._roots, "GOOGLE_APPLICATION_CREDENTIALS": str(path)}

    def issue(self, holder):
        claims = {"exp": int(time.time() + self.lifetime), "jti": secrets.token_hex(8)}
        token = ".".join(map(_encoded, ({"alg": "none"}, claims, "signature")))
        self.issued[token] = (holder, claims["exp"])
        return token

    def holder(self, token):
        """Whom a token stands for, unless it is forged or has expired."""
        if token.startswith("k8s-aws-v1."):
            return _signer(token)
        holder, expires = self.issued.get(token, (None, 0))
        return holder if time.time() < expires else None

    def _serve(self, request):
        url = urlsplit(request.path)
        if url.path == "/review":
            review = json.loads(request.body)
            holder = self.holder(review["spec"]["token"])
            user = {"username": holder, "groups": ["system:masters"]}
            status = {"authenticated": True, "user": user} if holder else {}
            return request.answer(200, review | {"status": status})
        if self.outages:
            self.outages -= 1
            return request.answer(503)
        fields = dict(parse_qsl(url.query) + parse_qsl(request.body))
        if "Action" in fields:
            return request.answer(*self._sts(request, fields))
        if answer := self._token_service(request, url.path, fields):
            return request.answer(200, answer, {"Content-Type": "application/json"})
        refusal = {"error": "invalid_client", "error_description": "not known", "message": "no"}
        return request.answer(401, refusal)

    def _token_service(self, request, path, fields):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if path == "/github" and bearer == REQUEST_TOKEN:
            return {"value": self.issue(f"github:{fields['audience']}")}
        if path == "/google" and self.holder(fields["subject_token"]) == "github:google":
            return self._access("google:pool")
        if path.endswith(":generateAccessToken") and self.holder(bearer) == "google:pool":
            named = EMAIL_SCOPE in json.loads(request.body)["scope"]
            token = self.issue(f"google:{ACCOUNT if named else 1234}")
            return {"accessToken": token, "expireTime": _timestamp(self.issued[token][1])}
        if path == f"/{TENANT}/v2.0/.well-known/openid-configuration":
            token_url = f"{self.url}/{TENANT}/token"
            return {"token_endpoint": token_url, "authorization_endpoint": token_url}
        if path == f"/{TENANT}/token" and fields["scope"] == f"{SERVER_ID}/.default":
            asserted = self.holder(fields.get("client_assertion", ""))
            proven = asserted == "github:api://AzureADTokenExchange"
            if fields["client_id"] == CLIENT and (proven or fields.get("client_secret") == SECRET):
                return self._access(f"entra:{'federated' if proven else 'secret'}")
        if path == "/managed" and fields["resource"] == SERVER_ID:
            expiry = {"expires_on": int(time.time() + self.lifetime)}
            return self._access(f"entra:managed:{fields.get('client_id')}") | expiry
        return None

    def _access(self, holder):
        token = self.issue(holder)
        return {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}

    def _sts(self, request, fields):
        action = fields["Action"]
        if action == "AssumeRole":
            known = "Credential=job/" in request.headers["Authorization"]
        else:
            known = self.holder(fields["WebIdentityToken"]) == "github:sts.amazonaws.com"
        if not known or fields["RoleArn"] != ROLE:
            error = "<Error><Code>AccessDenied</Code><Message>not allowed</Message></Error>"
            return 403, f"<ErrorResponse>{error}</ErrorResponse>".encode()
        values = {"AccessKeyId": "role", "SecretAccessKey": AWS_SECRETS["role"]}
        values |= {"SessionToken": f"{MARKER}/+=", "Expiration": _timestamp(time.time() + 3600)}
        body = "".join(f"<{name}>{value}</{name}>" for name, value in values.items())
        for name in ("Credentials", f"{action}Result", f"{action}Response"):
            body = f"<{name}>{body}</{name}>"
        return 200, body.encode()


def signed_url(token):
    return urlsplit(base64.urlsafe_b64decode(token.removeprefix("k8s-aws-v1.") + "==").decode())


def _signer(token):
    """Checks a Signature Version 4 without botocore, as STS does for the cluster."""
    url = signed_url(token)
    fields = dict(parse_qsl(url.query))
    signature = fields.pop("X-Amz-Signature")
    key_id, _, scope = fields["X-Amz-Credential"].partition("/")
    query = "&".join(f"{name}={quote(value, safe='')}" for name, value in sorted(fields.items()))
    headers = f"host:{url.netloc}\nx-k8s-aws-id:{CLUSTER}\n\nhost;x-k8s-aws-id"
    canonical = f"GET\n/\n{query}\n{headers}\n{hashlib.sha256().hexdigest()}"
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = f"AWS4{AWS_SECRETS.get(key_id)}".encode()
    for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{fields['X-Amz-Date']}\n{scope}\n{digest}"):
        key = hmac.digest(key, part.encode(), "sha256")
    is_right = key.hex() == signature and fields["Action"] == "GetCallerIdentity"
    return f"aws:{key_id}:{scope.split('/')[1]}" if is_right else None


def _encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def _timestamp(moment):
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
