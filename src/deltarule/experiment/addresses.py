"""Where browsers find the server, on this computer and on others."""

import ipaddress
import logging
import socket


def address_of(host: str, port: int) -> str:
    """
    >>> address_of("::1", 80)
    'http://[::1]:80/'
    """
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def for_other_devices(host: str, port: int) -> list[str]:
    """The addresses of a server that listens on this IP address, the likeliest to work first."""
    listening = ipaddress.ip_address(host)
    if not listening.is_unspecified:
        return [] if listening.is_loopback else [address_of(host, port)]
    import psutil

    family = socket.AF_INET if listening.version == 4 else socket.AF_INET6
    working = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        ipaddress.ip_address(each.address)
        for name, own in psutil.net_if_addrs().items()
        for each in own
        if name in working and each.family == family
    ]
    hosts = [str(each) for each in found if not (each.is_loopback or each.is_link_local)]
    # A Wi-Fi router mostly gives 192.168, and a container's own network 172.
    hosts.sort(key=lambda each: (not each.startswith("192.168."), each.startswith("172.")))
    return [address_of(each, port) for each in hosts]


def page_address(host: str, port: int) -> str:
    """The address for other devices if there is one, and otherwise this computer's own."""
    if not ipaddress.ip_address(host).is_loopback:
        logging.getLogger("deltarule").warning(
            "Other computers can reach this server, and its traffic is not encrypted. Use a "
            "network that you trust, or put an HTTPS proxy in front of it."
        )
    own = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return next(iter(for_other_devices(host, port)), address_of(own, port))
