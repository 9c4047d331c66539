"""Which currencies a code or a symbol can mean."""

import re
import unicodedata

Currencies = frozenset[str]

_ISO_4217 = """
    AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP
    BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP
    GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS
    KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR
    MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF
    SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS
    UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG
"""
_SYMBOLS = {
    "$": "USD ARS AUD CAD CLP COP HKD MXN NZD SGD TWD",
    "¥": "JPY CNY",
    "KR": "DKK ISK NOK SEK",
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₩": "KRW",
    "₪": "ILS",
    "₺": "TRY",
    "₽": "RUB",
    "₴": "UAH",
    "₦": "NGN",
    "₱": "PHP",
    "₫": "VND",
    "฿": "THB",
    "ZŁ": "PLN",
    "KČ": "CZK",
    "US$": "USD",
    "A$": "AUD",
    "AU$": "AUD",
    "C$": "CAD",
    "CA$": "CAD",
    "HK$": "HKD",
    "MX$": "MXN",
    "NZ$": "NZD",
    "R$": "BRL",
    "S$": "SGD",
    "EURO": "EUR",
    "EUROS": "EUR",
}
_MEANINGS = {code: frozenset([code]) for code in _ISO_4217.split()} | {
    symbol: frozenset(codes.split()) for symbol, codes in _SYMBOLS.items()
}
_ALSO_WORDS = {"all", "top"}
_HEADING_WORD = re.compile(r"[^\W\d_]*\$|[^\W\d_]+|[^\w\s]")


def currencies_meant(sign: str) -> Currencies | None:
    return _MEANINGS.get(unicodedata.normalize("NFKC", sign).upper().removesuffix("."))


def currency_in(heading: str) -> str | None:
    """The code or symbol in a heading such as `Amount (EUR)` or `value_gbp`."""
    words: list[str] = _HEADING_WORD.findall(heading)
    return next((w for w in words if currencies_meant(w) and w.lower() not in _ALSO_WORDS), None)
