"""Writes corpora/phrasebook.txt: English-French pairs from a small grammar.

Most French adjectives follow their noun, a few precede it, object pronouns come before the verb, and `not` is
two words. So a translator's attention has to leave the diagonal.
"""

import random
from pathlib import Path

Phrase = tuple[str, str]
Noun = tuple[str, str, bool]  # English, French, and whether it is feminine


def nouns(masculine: str, feminine: str) -> list[Noun]:
    listed = [
        (pair.split(":"), words is feminine) for words in (masculine, feminine) for pair in words.split()
    ]
    return [(english, french, is_feminine) for (english, french), is_feminine in listed]


def table(words: str) -> list[list[str]]:
    return [entry.split(":") for entry in words.split()]


PEOPLE = nouns(
    "boy:garçon king:roi doctor:médecin teacher:professeur baker:boulanger friend:copain brother:frère",
    "girl:fille woman:femme queen:reine sister:sœur singer:chanteuse mother:mère",
)
ANIMALS = nouns(
    "cat:chat dog:chien horse:cheval rabbit:lapin fish:poisson fox:renard duck:canard",
    "cow:vache mouse:souris goat:chèvre frog:grenouille hen:poule",
)
THINGS = nouns(
    "pen:stylo book:livre hat:chapeau boat:bateau bag:sac bicycle:vélo coat:manteau cake:gâteau",
    "car:voiture house:maison apple:pomme dress:robe flower:fleur chair:chaise cup:tasse door:porte",
)
PLACES = table(
    "in_the_garden:dans_le_jardin in_the_kitchen:dans_la_cuisine in_the_street:dans_la_rue "
    "on_the_bridge:sur_le_pont under_the_table:sous_la_table behind_the_house:derrière_la_maison "
    "today:aujourd'hui now:maintenant here:ici"
)
BEFORE = table("small:petit:petite big:grand:grande old:vieux:vieille pretty:joli:jolie good:bon:bonne")
COLOURS = table(
    "red:rouge:rouge blue:bleu:bleue green:vert:verte black:noir:noire white:blanc:blanche "
    "yellow:jaune:jaune grey:gris:grise"
)
MOODS = table(
    "happy:heureux:heureuse sad:triste:triste tired:fatigué:fatiguée quiet:calme:calme "
    "curious:curieux:curieuse shy:timide:timide"
)
QUALITIES = table("heavy:lourd:lourde clean:propre:propre dirty:sale:sale broken:cassé:cassée")
DETERMINERS = table("the:le:la the:le:la a:un:une a:un:une my:mon:ma your:ton:ta this:ce:cette")
# The English, its third person, and the French for je, tu, il, nous and ils.
VERBS = table(
    "see:sees:vois:vois:voit:voyons:voient want:wants:veux:veux:veut:voulons:veulent "
    "have:has:ai:as:a:avons:ont like:likes:aime:aimes:aime:aimons:aiment "
    "buy:buys:achète:achètes:achète:achetons:achètent find:finds:trouve:trouves:trouve:trouvons:trouvent "
    "draw:draws:dessine:dessines:dessine:dessinons:dessinent sell:sells:vends:vends:vend:vendons:vendent "
    "hide:hides:cache:caches:cache:cachons:cachent watch:watches:regarde:regardes:regarde:regardons:regardent"
)
DOINGS = table("sleeps:dort sings:chante runs:court eats:mange plays:joue dances:danse")
SUBJECTS = [
    ("I", "je", 0),
    ("you", "tu", 1),
    ("he", "il", 2),
    ("she", "elle", 2),
    ("we", "nous", 3),
    ("they", "ils", 4),
]
OBJECTS = table("me:me him:le her:la us:nous")

rng = random.Random(1)


def adjectives_for(noun: Noun) -> list[list[str]]:
    return MOODS if noun in PEOPLE else COLOURS + MOODS if noun in ANIMALS else COLOURS * 2 + QUALITIES


def noun_phrase(noun: Noun, negated: bool = False) -> Phrase:
    english, french, feminine = noun
    for chance, choices, follows in ((0.6, adjectives_for(noun), True), (0.3, BEFORE, False)):
        if rng.random() < chance:
            adjective, *forms = rng.choice(choices)
            english = f"{adjective} {english}"
            french = f"{french} {forms[feminine]}" if follows else f"{forms[feminine]} {french}"
    determiner, *forms = rng.choice(DETERMINERS)
    article = "de" if negated and determiner == "a" else forms[feminine]
    return (
        f"{determiner}{'n' * (determiner == 'a' and english[0] in 'aeiou')} {english}",
        f"{article} {french}",
    )


def elided(french: str) -> str:
    for word in ("je", "ne", "me", "le", "la"):
        for vowel in "aeo":
            french = f" {french}".replace(f" {word} {vowel}", f" {word[0]}'{vowel}")[1:]
    return french


def sentence() -> Phrase:
    kind, being = rng.random(), rng.choice(PEOPLE + ANIMALS)
    if kind < 0.15:
        noun = rng.choice(PEOPLE + ANIMALS + THINGS)
        (english, french), (adjective, *forms) = (
            noun_phrase(noun),
            rng.choice(adjectives_for(noun) + BEFORE[:4]),
        )
        verb = rng.choice([("is", "est"), ("is very", "est très"), ("is not", "n'est pas")])
        return (
            (f"{english} {verb[0]} {adjective}", f"{french} {verb[1]} {forms[noun[2]]}")
            if adjective not in english
            else sentence()
        )
    if kind < 0.27:
        parts = noun_phrase(being), rng.choice(DOINGS), rng.choice(PLACES)
        return " ".join(part[0] for part in parts), " ".join(part[1] for part in parts)
    who, qui, person = rng.choice(SUBJECTS) if rng.random() < 0.5 else (*noun_phrase(being), 2)
    base, third, *forms = rng.choice(VERBS)
    verb, negated = third if person == 2 else base, kind > 0.85
    if kind < 0.35 and person == 2 and base in ("see", "find", "draw", "hide", "watch"):
        whom, clitic = rng.choice(OBJECTS)
        return f"{who} {verb} {whom}", f"{qui} {clitic} {forms[person]}"
    what, quoi = noun_phrase(rng.choice(THINGS * 2 + ANIMALS), negated)
    if negated:
        return (
            f"{who} {'does' if person == 2 else 'do'} not {base} {what}",
            f"{qui} ne {forms[person]} pas {quoi}",
        )
    where, ou = rng.choice(PLACES) if rng.random() < 0.2 and base not in ("like", "want") else ("", "")
    return f"{who} {verb} {what} {where}", f"{qui} {forms[person]} {quoi} {ou}"


def written(words: str) -> str:
    words = words.replace("_", " ").strip()
    return f"{words[0].upper()}{words[1:]}."


def main() -> None:
    pairs: dict[str, str] = {}
    while len(pairs) < 2400:
        english, french = sentence()
        pairs[written(english)] = written(elided(french))
    text = "".join(f"{english}\t{french}\n" for english, french in pairs.items())
    (Path(__file__).parents[1] / "corpora" / "phrasebook.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
