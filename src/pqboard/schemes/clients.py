"""The client of whichever firmware is at a port."""

from pqboard.board.protocol import OtherFirmware
from pqboard.schemes.rblwe.client import Client
from pqboard.schemes.standards.client import StandardClient
from pqboard.support.files import StrPath


def open_client(url: StrPath) -> Client | StandardClient:
    try:
        return Client(url)
    except OtherFirmware:
        return StandardClient(url)
