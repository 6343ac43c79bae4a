from ipaddress import ip_network

import pytest

from queues.errors import Invalid
from queues.outbound.addresses import check_url, is_allowed

PUBLIC = ["11.22.33.44", "172.32.0.1", "2a00::1", "::ffff:11.22.33.44", "64:ff9b::11.22.33.44"]
NOT_PUBLIC = [
    *["0.0.0.0", "10.0.0.1", "100.64.0.1", "127.0.0.1", "169.254.0.1", "172.16.0.1", "192.168.0.1"],
    *["192.0.0.200", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"],
    *["::", "::1", "::127.0.0.1", "::ffff:127.0.0.1", "::ffff:100.64.0.1", "fc00::1", "fe80::1%eth0"],
    *["fec0::1", "ff0e::1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:a00:1::", "2001::1", "2001:db8::1"],
    *["127.1", "2130706433", "0177.0.0.1", "localhost", ""],
]


def test_only_public_addresses_pass_by_default():
    assert [address for address in PUBLIC + NOT_PUBLIC if is_allowed(address, [])] == PUBLIC


def test_an_allowed_network_admits_its_own_addresses_only():
    networks = [ip_network("10.0.0.0/24"), ip_network("fc00::/64")]
    assert [address for address in NOT_PUBLIC if is_allowed(address, networks)] == ["10.0.0.1", "fc00::1"]
    assert is_allowed("::ffff:10.0.0.1", networks)


@pytest.mark.parametrize("url", ["http://10.0.0.1/{id}", "https://[::1]:8443", "http://inside.test"])
def test_saving_a_private_url_names_the_setting(names, url):
    names["inside.test"] = ["10.0.0.1"]
    with pytest.raises(Invalid, match="QC_ALLOWED_NETWORKS"):
        check_url(url, [])
    check_url(url, [ip_network("10.0.0.0/8"), ip_network("::1")])


def test_a_name_passes_if_it_is_unknown_or_has_an_allowed_address(names):
    names["both.test"] = ["::1", "127.0.0.1"]
    check_url("https://unknown.test/", [])
    check_url("https://both.test/", [ip_network("127.0.0.0/8")])
    with pytest.raises(Invalid):
        check_url("https://both.test/", [])


@pytest.mark.parametrize(
    "url",
    [
        "",
        "a.test",
        "file:///a",
        "http://",
        "http://a..test",
        "http://a b",
        "http://a:x",
        "http://[",
        "http://a/\0",
    ],
)
def test_anything_but_an_http_url_is_refused(names, url):
    with pytest.raises(Invalid, match="URL"):
        check_url(url, [])
