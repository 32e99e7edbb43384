"""People with accounts on a console, each made as an admin would make them."""

import uuid
from urllib.parse import parse_qs, urlsplit

import httpx
from websockets.sync.client import connect

PASSWORD = "three brass bushes"


def invite(console, role, name=None):
    return console.post("/users", name=name or f"{role.capitalize()} {uuid.uuid4().hex[:6]}", role=role)


def code_of(invitation):
    return parse_qs(urlsplit(invitation["url"]).fragment)["code"][0]


class Person(httpx.Client):
    """Has accepted an invitation, and holds the session's cookie."""

    def __init__(self, console, role, name=None):
        super().__init__(base_url=f"{console.url}/api", trust_env=False, timeout=30)
        acceptance = {"code": code_of(invite(console, role, name)), "password": PASSWORD}
        user = self.post("/join", json=acceptance).raise_for_status().json()
        self.id, self.name = user["id"], user["name"]

    @property
    def cookie(self):
        return {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}

    def socket(self, route):
        url = f"{str(self.base_url).replace('http', 'ws', 1).rstrip('/')}{route}"
        return connect(url, additional_headers=self.cookie, proxy=None)
