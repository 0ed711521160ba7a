"""Which addresses an outgoing request may reach."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

NAT64 = IPv6Network("64:ff9b::/96")
GLOBAL_UNICAST = IPv6Network("2000::/3")
PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def is_allowed(address: str, allowed: Iterable[IPv4Network | IPv6Network]) -> bool:
    target = _real_target(ip_address(address.partition("%")[0]))
    if any(target in network for network in allowed):
        return True
    is_ordinary = target in GLOBAL_UNICAST if target.version == 6 else target not in PROTOCOL_ASSIGNMENTS
    return is_ordinary and target.is_global and not target.is_multicast


def _real_target(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Some IPv6 addresses only wrap an IPv4 one."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_whole and url.isprintable() and " " not in url
