"""Which address the room offers to phones, and how requests for a seat end."""

import ifaddr
import pytest

from rollbook.domain.core.errors import Refused
from rollbook.ledger.stores.seats import Seat
from rollbook.web import seat_requests
from rollbook.web.network import list_lan_addresses


def test_on_windows_the_wifi_address_comes_before_those_of_virtual_adapters(monkeypatch):
    rows = [
        ("Hyper-V Virtual Ethernet Adapter", "vEthernet (WSL)", "172.20.0.1"),
        ("Carte Ethernet virtuelle", "vEthernet (Default Switch)", "172.21.0.1"),
        ("VirtualBox Host-Only Ethernet Adapter", "Ethernet 2", "192.168.56.1"),
        ("Intel(R) Wi-Fi 6 AX201 160MHz", "Wi-Fi", "192.168.1.20"),
    ]
    adapters = [
        ifaddr.Adapter("{GUID}", description, [ifaddr.IP(address, 24, name)])
        for description, name, address in rows
    ]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    assert list_lan_addresses() == ["192.168.1.20", "172.20.0.1", "172.21.0.1", "192.168.56.1"]


def test_a_declined_or_expired_request_for_a_seat_gives_no_link_and_leaves_the_gms_screen():
    shown_lists = []
    requests = seat_requests.SeatRequests(shown_lists.append)
    ann, bob = (requests.add_request(Seat("player", name)) for name in ("Ann", "Bob"))
    requests.answer_request(bob, None)
    assert (requests.get_request(bob.id).status, bob.link) == ("declined", None)
    ann.created_at -= 301
    with pytest.raises(Refused, match="expired"):
        requests.get_request(ann.id)
    shown_names = [[prompt.name for prompt in prompts] for prompts in shown_lists]
    assert shown_names == [["Ann"], ["Ann", "Bob"], ["Ann"], []]
