"""The address rule: outbound requests reach public addresses and QC_ALLOWED_NETWORKS only."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from yarl import URL

from queues.errors import Invalid

Networks = Sequence[IPv4Network | IPv6Network]

GLOBAL_UNICAST = IPv6Network("2000::/3")
NAT64 = IPv6Network("64:ff9b::/96")
# `is_global` passes these in some or all versions of Python.
NOT_PUBLIC = [
    ip_network(network)
    for network in (
        "192.0.0.0/24",  # protocol assignments
        "192.88.99.0/24",  # 6to4 relays
        "224.0.0.0/4",  # multicast
        "2001::/23",  # protocol assignments, Teredo among them
        "2002::/16",  # 6to4
        "3fff::/20",  # documentation
    )
]


def is_allowed(address: str, allowed_networks: Networks) -> bool:
    """Whether a connection to `address` may be made. Anything but a plain IP address is refused."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv6Address):
        ip = ip.ipv4_mapped or ip
    if any(ip in network for network in allowed_networks):
        return True
    if ip in NAT64:
        ip = IPv4Address(ip.packed[-4:])
    if ip.version == 6 and ip not in GLOBAL_UNICAST:
        return False
    return ip.is_global and not any(ip in network for network in NOT_PUBLIC)


def refusal(address: str) -> str:
    return f"{address} is not a public address. To allow it, add its network to QC_ALLOWED_NETWORKS."


def parse_url(url: str) -> URL:
    """Raise Invalid unless `url` is an absolute HTTP or HTTPS URL."""
    if not url.isprintable():
        raise Invalid("The URL holds a line break or another control character.")
    try:
        parsed = URL(url.strip())
        host = parsed.raw_host or ""
        host.encode("idna")
    except ValueError as error:
        raise Invalid(f"The URL is not valid: {error}") from None
    if parsed.scheme not in ("http", "https") or not host:
        raise Invalid("The URL must start with http:// or https:// and name a host.")
    if any(character in host for character in " {}"):
        raise Invalid(f"The URL's host “{host}” is not valid.")
    return parsed


def check_url(url: str, allowed_networks: Networks) -> None:
    """Refuse, when it is saved, a URL that no connection could use.

    This is only an early warning: names change, so the client checks every connection.
    """
    host = parse_url(url).raw_host or ""
    addresses = _addresses(host)
    if addresses and not any(is_allowed(address, allowed_networks) for address in addresses):
        raise Invalid(refusal(host if host in addresses else f"{host} ({addresses[0]})"))


def _addresses(host: str) -> list[str]:
    try:
        ip_address(host)
    except ValueError:
        try:
            return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
        except OSError:
            return []
    return [host]
