"""Stand-ins for IP addresses, from ranges that are never routed."""

from ipaddress import IPv4Address, ip_address, ip_network

from runreel.masking.stand_ins.parts import Format, keyed

_PRIVATE, _PUBLIC, _SIX = map(ip_network, ("198.18.0.0/15", "240.0.0.0/5", "2001:db8::/32"))
_DYNAMIC_PORTS = range(49152, 65536)


def _split(value: str) -> tuple[str, str]:
    """The address, and the port that may follow one of version 4."""
    host, _, port = value.partition(":") if "." in value else (value, "", "")
    return host, port


def _ip(key: bytes, value: str) -> str:
    host, port = _split(value)
    if port:
        return f"{_ip(key, host)}:{_DYNAMIC_PORTS[keyed(key, port) % len(_DYNAMIC_PORTS)]}"
    address = ip_address(host)
    reserved = _SIX if not isinstance(address, IPv4Address) else _PRIVATE if address.is_private else _PUBLIC
    return str(reserved[keyed(key, str(address)) % reserved.num_addresses])


def _is_ip(value: str) -> bool:
    if ":" not in value and not value.startswith(("198.1", "24")):  # parsing is slow
        return False
    address = ip_address(_split(value)[0])
    return address in _PRIVATE or address in _PUBLIC or address in _SIX


def _shape(stand_in: str) -> str:
    if "." not in stand_in:
        return r"[0-9A-Fa-f:]{3,39}"
    return r"\d{1,3}(?:\.\d{1,3}){3}" + (r":\d{4,5}" if ":" in stand_in else "")


FORMATS = {"ip": Format(_ip, _is_ip, _shape)}
