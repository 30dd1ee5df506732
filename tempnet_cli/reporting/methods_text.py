"""References for the text of `--describe`."""

REFERENCES = {
    "Nadini et al. 2020": "Nadini, Bongiorno, Rizzo & Porfiri (2020), Nonlinear Dynamics 99, 855-878",
    "Bagrow & Lehmann 2021": "Bagrow & Lehmann (2021), arXiv:2107.10835",
    "Scargle et al. 2013": "Scargle, Norris, Jackson & Chiang (2013), The Astrophysical Journal 764, 167",
    "Jagadish et al. 1998": "Jagadish, Koudas, Muthukrishnan, Poosala, Sevcik & Suel (1998), VLDB",
    "Kobayashi et al. 2019": "Kobayashi, Takaguchi & Barrat (2019), Nature Communications 10, 220",
    "Serrano et al. 2009": "Serrano, Boguñá & Vespignani (2009), PNAS 106, 6483",
    "Tumminello et al. 2011": "Tumminello, Miccichè, Lillo, Piilo & Mantegna (2011), PLoS ONE 6, e17994",
    "Marcaccioli & Livan 2019": "Marcaccioli & Livan (2019), Nature Communications 10, 745",
    "Dianati 2016": "Dianati (2016), Physical Review E 93, 012304",
    "Coscia & Neffke 2017": "Coscia & Neffke (2017), IEEE International Conference on Data Engineering, 425-436",
    "Karrer & Newman 2011": "Karrer & Newman (2011), Physical Review E 83, 016107",
    "Kirkley 2025": "Kirkley (2025), Physical Review X 15, 031013",
    "Foti et al. 2011": "Foti, Hughes & Rockmore (2011), PLoS ONE 6, e16431",
}


def append_references(text: str) -> str:
    cited = [reference for key, reference in REFERENCES.items() if key in text]
    return "\n".join([text, *["", "References:"] * bool(cited), *(f"- {reference}." for reference in cited)])
