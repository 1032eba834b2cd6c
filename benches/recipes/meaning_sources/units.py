"""The units and currencies that are told apart, by their names in CLDR."""

from labdep_fast.encoder.lexicon import Unit

# The first seven are as in csrc/meaning/lexicon.hpp.
MONEY, SHARE, CLOCK, LENGTH, MASS, VOLUME, TIME, TEMPERATURE, DATA, POWER, FREQUENCY, VOLTAGE, AREA = range(1, 14)

# Currencies that share a name are one unit, since a translation seldom says whose dollars it means.
CURRENCIES = {
    "dollar": "USD CAD AUD",
    "euro": "EUR",
    "sterling": "GBP",
    "yen": "JPY",
    "yuan": "CNY",
    "rouble": "RUB",
    "franc": "CHF",
    "rupee": "INR",
    "crown": "CZK SEK NOK DKK",
    "won": "KRW",
    "peso": "MXN ARS",
    "zloty": "PLN",
    "hryvnia": "UAH",
    "lira": "TRY",
    "real": "BRL",
    "shekel": "ILS",
    "forint": "HUF",
}


def scaled(kind: str, dimension: int, system: int = 0, **sizes: float) -> dict[str, Unit]:
    return {f"{kind}-{name}": Unit(dimension, size, system=system) for name, size in sizes.items()}


MEASURES = {
    **scaled("concentr", SHARE, percent=0.01, permille=0.001),
    **scaled(
        "length", LENGTH, kilometer=1e3, meter=1, centimeter=1e-2, millimeter=1e-3, micrometer=1e-6, nanometer=1e-9
    ),
    **scaled("length", LENGTH, 1, mile=1609.344, yard=0.9144, foot=0.3048, inch=0.0254),
    **scaled("mass", MASS, tonne=1e6, kilogram=1e3, gram=1, milligram=1e-3, microgram=1e-6),
    **scaled("mass", MASS, 1, pound=453.592, ounce=28.3495),
    **scaled("volume", VOLUME, liter=1, deciliter=0.1, centiliter=0.01, milliliter=0.001),
    **scaled("volume", VOLUME, 1, gallon=3.785),
    **scaled("duration", TIME, week=604800, day=86400, hour=3600, minute=60, second=1, millisecond=1e-3),
    **scaled("duration", TIME, 1, century=3.15576e9, decade=3.15576e8, year=3.15576e7, month=2.6298e6),
    **scaled("digital", DATA, terabyte=1e12, gigabyte=1e9, megabyte=1e6, kilobyte=1e3),
    **scaled("power", POWER, gigawatt=1e9, megawatt=1e6, kilowatt=1e3, watt=1),
    **scaled("frequency", FREQUENCY, gigahertz=1e9, megahertz=1e6, kilohertz=1e3, hertz=1),
    **scaled("electric", VOLTAGE, volt=1),
    "area-hectare": Unit(AREA, 1),
    "area-acre": Unit(AREA, 0.4047, system=1),
    "temperature-celsius": Unit(TEMPERATURE, 1),
    "temperature-fahrenheit": Unit(TEMPERATURE, 5 / 9, -160 / 9, system=1),
}

# Only a unit's first word is sure to be read ("km an hour", "m2"), so these count as their lengths.
READ_AS = {
    "speed-kilometer-per-hour": "length-kilometer",
    "speed-mile-per-hour": "length-mile",
    "area-square-kilometer": "length-kilometer",
    "area-square-meter": "length-meter",
    "area-square-mile": "length-mile",
    "area-square-foot": "length-foot",
    "volume-cubic-meter": "length-meter",
    "mass-ton": "mass-tonne",
    "angle-degree": "degree",
}

UNITS = {
    "": Unit(0),
    **MEASURES,
    **dict.fromkeys([*CURRENCIES, "cent"], Unit(MONEY)),
    "degree": Unit(TEMPERATURE, general=True),
    "am": Unit(CLOCK),
    "pm": Unit(CLOCK, zero=12),
    "clock": Unit(CLOCK, general=True),
}

UNIT_NUMBERS = {name: number for number, name in enumerate(UNITS)}
# words.toml leaves out the kind.
UNIT_NUMBERS |= {name.partition("-")[2]: UNIT_NUMBERS[name] for name in MEASURES}
UNIT_NUMBERS |= {name: UNIT_NUMBERS[unit] for name, unit in READ_AS.items()}
