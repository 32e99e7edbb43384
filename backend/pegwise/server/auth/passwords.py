"""Passwords, stored as salted scrypt hashes."""

import asyncio
import hashlib
import secrets
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from pydantic import AfterValidator, Field

MIN_LENGTH, MAX_LENGTH, MIN_DIFFERENT = 10, 200, 5
_COST = (2**15, 8, 3)  # n, r and p: 32 MiB
_hashing = ThreadPoolExecutor(1, "passwords")  # its own thread, so that no rush of sign-ins holds up a Stop


def _strong(password: str) -> str:
    if len(password) < MIN_LENGTH or len(set(password)) < MIN_DIFFERENT:
        raise ValueError(f"Should have at least {MIN_LENGTH} characters, {MIN_DIFFERENT} of them different")
    return password


Password = Annotated[str, Field(max_length=MAX_LENGTH)]
NewPassword = Annotated[Password, AfterValidator(_strong)]


async def _derive(password: str, salt: str, n: int, r: int, p: int) -> str:
    typed = unicodedata.normalize("NFKC", password).encode()  # keyboards compose accents differently
    key = await asyncio.wrap_future(
        _hashing.submit(hashlib.scrypt, typed, salt=salt.encode(), n=n, r=r, p=p, maxmem=256 * n * r)
    )
    return f"scrypt${n}${r}${p}${salt}${key.hex()}"


async def hash_password(password: str) -> str:
    return await _derive(password, secrets.token_hex(16), *_COST)


async def matches(password: str, stored: str | None) -> bool:
    """Takes as long without a stored hash, so that the time does not tell which names exist."""
    if stored is None:
        await hash_password(password)
        return False
    _, n, r, p, salt, _ = stored.split("$")
    return secrets.compare_digest(await _derive(password, salt, int(n), int(r), int(p)), stored)
