"""A queue: customers come at one rate, and each of some servers finishes with one at another."""

import re

import sympy

import exactboard as eb

A, B = sympy.symbols("a b")


def queue(
    arrival: object = A, service: object = B, servers: object = 1, capacity: object = sympy.oo
) -> str:
    """Return the M/M/c/K queue, whose state k is the number in the system, served or waiting."""
    arrival, service = _rate("arrival", arrival), _rate("service", service)
    servers, capacity = _count("servers", servers), _count("capacity", capacity)
    busy = "k" if servers == "oo" else f"min(k, {servers})"
    lines = [
        'name = "Queue"',
        f"k in 0..{capacity}",
        "time = continuous",
        f"k -> k + 1: {arrival}" + ("" if capacity == "oo" else f" if k < {capacity}"),
        f"k -> k - 1: {service if servers == '1' else f'{busy} * ({service})'} if k > 0",
        f"busy += {busy}",
        "waiting += 0" if servers == "oo" else f"waiting += k - {servers} if k > {servers}",
    ]
    return "\n".join(lines)


def _rate(rule: str, value: object) -> str:
    text = str(value).strip()
    if isinstance(value, bool) or not re.fullmatch(
        r"(?!-|[0.]*$|oo$|inf$|nan$)[-+*/^().,%\w ]+", text
    ):
        raise eb.ExactboardError(
            f"{rule}: {text!r} is no rate. Give a positive number or a symbol."
        )
    return text


def _count(rule: str, value: object) -> str:
    text = str(value).strip()
    if text in ("oo", "inf", "infinity", "∞", "None"):
        return "oo"
    if isinstance(value, bool) or not re.fullmatch(r"[1-9]\d*|[^\W\d][-+*\w ]*", text):
        raise eb.ExactboardError(
            f"{rule}: {text!r} is no count. Give a whole number, 1 or more; a symbol; or oo."
        )
    return text
