"""Deriving faces from a seed, so that anyone can recompute them. See `docs/format.md`."""

import hmac
import re
import struct
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256

SEED_BYTES = 32

_UINT32_RANGE = 2**32
_unpack_uint32s = struct.Struct(">8I").unpack


def compute_commitment(seed: bytes) -> str:
    return sha256(seed).hexdigest()


def compute_mix(mix: str, words: str) -> str:
    return sha256(f"{mix}:{words}".encode()).hexdigest()


def derive_own_words_key(commitment: str, words: str) -> str:
    """Return the key for the rolls that are made with a player's own `words`."""
    return sha256(f"own:{commitment}:{words}".encode()).hexdigest()


def derive_hidden_key(commitment: str) -> str:
    """Return the key for the rolls of hidden characters."""
    return sha256(f"hidden:{commitment}".encode()).hexdigest()


def compute_offer_hash(value: str) -> str:
    """Return the hash with which a witness commits to `value` before a call."""
    return sha256(f"offer:{value}".encode()).hexdigest()


def derive_witnessed_seed(
    call_hash: str, ledger_value: str, witness_values: Sequence[str]
) -> bytes:
    """Return the seed for the rolls of one witnessed command."""
    return sha256(
        ":".join(("witnessed", call_hash, ledger_value, *witness_values)).encode()
    ).digest()


def is_32_byte_hex(digits: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{64}", digits) is not None


def derive_faces(seed: bytes, key: str, counter: int, sides: Sequence[int]) -> tuple[int, ...]:
    """Return one face for each of `sides`, using rejection sampling to avoid modulo bias."""
    faces: list[int] = []
    block = 0
    while len(faces) < len(sides):
        mac = _create_hmac(seed).copy()
        mac.update(f"{key}:{counter}:{block}".encode())
        for integer in _unpack_uint32s(mac.digest()):
            die_sides = sides[len(faces)]
            if integer < _UINT32_RANGE - _UINT32_RANGE % die_sides:
                faces.append(integer % die_sides + 1)
                if len(faces) == len(sides):
                    break
        block += 1
    return tuple(faces)


@lru_cache(maxsize=4)
def _create_hmac(seed: bytes) -> hmac.HMAC:
    """Return an HMAC keyed with `seed`. It is cached: keying is over half the cost of a block."""
    return hmac.new(seed, digestmod="sha256")
