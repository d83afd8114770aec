"""WhatsApp's "Export chat", whose dates and placeholders follow the phone's language."""

import re
from collections.abc import Collection
from itertools import pairwise

from tui_textgen.engine.text.cleaning import one_line, with_line_feeds
from tui_textgen.engine.text.readers.chats.chat import (
    ATTACHMENT,
    DELETED,
    LOG_SOURCE,
    SYSTEM,
    Chat,
    damaged,
    folder_of,
)
from tui_textgen.engine.text.readers.chats.records import entries, line_number
from tui_textgen.engine.text.readers.chats.timestamps import DATE, MARKS, STAMP, STAMP_WITHOUT_YEAR
from tui_textgen.engine.text.readers.file import OPENING, File

_KIND = "a WhatsApp chat"
_LONGEST = 1 << 16  # WhatsApp's limit on a message
_GENERATED = "\u200e"  # on iOS, this direction mark stands before whatever the app wrote

# Android: `3/9/24, 9:10 AM - `. iOS: `[09/03/2024, 09:10:30] `, and once `09/03/24 09:10:30: `.
_OLD_END = r"(?:(?<=\d[:.]\d\d)|(?<=\d\s[AaPp][Mm])):"
_HEADER = re.compile(
    rf"\n([{MARKS} \t]*+(?:\[[{MARKS}]*+{STAMP}\]|{STAMP}(?:[-–]|{_OLD_END})))[^\S\n]++"
    r"(?:([^\n:]{1,80}+):(?!//)[^\S\n]*+)?"
)
# Messages that were copied on a phone have no year. In an export, they are a part of someone's message.
_COPIED_HEADER = re.compile(rf"\n([{MARKS}]*+\[{STAMP_WITHOUT_YEAR}\]) ([^\n:]{{1,80}}+): ")
_FILE_NAME = re.compile(r"(?i)(?:whatsapp|(?<!\w)_chat)[^\\/]*\.txt$")
_LOG_STAMP = re.compile(r"\[\d{4}\D\d\d\D\d\d \d|[^\[]*\d:\d\d:\d\d")
_NOT_A_NAME = re.compile(
    rf"(?i){LOG_SOURCE.pattern}|[][=/_]|\w\.\w\w|^\d*$"
    r"|^(?:dear|note|to ?do|mood|weather|sleep|dream|breakfast|lunch|dinner|morning|evening|today|update)s?\b"
)
_QUOTES = re.compile('["“”„«»「」]')
_BROKEN_HEADER = re.compile(rf"\n([{MARKS}\[]*+{DATE}[^\n\d]{{1,24}}\d.{{0,24}}?[-–\]] ([^\n:]{{1,80}}): .*)")
_CUT_HEADER = re.compile(rf"[{MARKS}\[]*+{DATE},? [\d:.]{{0,8}}\s?[APMapm.]{{0,4}}\]? ?-?")

# `<Media omitted>` and `<This message was edited>` in any language, but not `<3`, `<b>` or `<sigh>`.
_PLACEHOLDER = r"<(?:(?![a-z])(?=[^<>\n]{0,60}?[^!-~])[^\W\d_][^<>\n=\d]{1,60}|[a-z ]{1,30} omitted)>"
_FILE = r"[^\n<>]{1,200}\.\w{2,5}"
_OWN_FILE = rf"[^\n]{{1,200}}-WA\d{{4}}[^\n]{{0,9}}\.\w*|{_FILE}(?<=\.vcf)|(?<=[{MARKS}]){_FILE}"
_ATTACHED = re.compile(
    rf"[{MARKS}]*+(?:{_PLACEHOLDER}|<[^\n<>:]{{1,30}}: ({_FILE})>|({_OWN_FILE}) [(<][^\n]{{1,30}}[)>]"
    rf"|({_FILE}) [(<](?:file attached|attached|Datei angehängt|archivo adjunto|fichier joint|arquivo anexado"
    r"|file allegato|bestand bijgevoegd|файл добавлен|dosya ekli|file terlampir)[)>])[^\S\n]*(?:\n|\Z)"
)
_CAPTIONED = re.compile(rf"{_GENERATED}<[^\n<>:]{{1,30}}: ({_FILE})>")
_FILE_LABEL = re.compile(rf"(?!.*://){_FILE}(?<!\.com|\.org|\.net)(?: •.*)?")
_EDITED = re.compile(rf"(?<=[\s{MARKS}]){_PLACEHOLDER}\Z")
_POLL = re.compile(
    rf"[{MARKS}]*+([^\W\da-z]+) ?:\s*\n.*\n[{MARKS}]*+[^\W\da-z]+ ?: .*\(.{{0,20}}\d.{{0,20}}\)"
)
_LOCATION = re.compile(r": https://(?:maps\.google\.com/\?q=-?\d|foursquare\.com/v/)")
_PHONE_MENTION = re.compile(r"(?<!\w)@(?:\+?\d{7,20}\b|\u2068[^\w\u2069]{0,3}\d[^\u2069a-zA-Z]{6,24}\u2069)")
_ENCRYPTION = re.compile(
    r"(?:Messages and calls are|Messages (?:you send )?to this .{,30} with) end-to-end enc"
)
_MAY_HOLD_MORE = re.compile(f"[\n<(@:{_GENERATED}]")

# Android writes these just as if the sender had typed them.
_PHRASES = {
    DELETED: """this message was deleted|you deleted this message|diese nachricht wurde gelöscht
        |du hast diese nachricht gelöscht|se eliminó este mensaje|este mensaje fue eliminado
        |eliminaste este mensaje|ce message a été supprimé|vous avez supprimé ce message|mensagem apagada
        |esta mensagem foi apagada|essa mensagem foi apagada|você apagou esta mensagem
        |questo messaggio è stato eliminato|hai eliminato questo messaggio|dit bericht is verwijderd
        |je hebt dit bericht verwijderd|u hebt dit bericht verwijderd|ta wiadomość została usunięta
        |данное сообщение удалено|это сообщение удалено|вы удалили данное сообщение|вы удалили это сообщение
        |це повідомлення видалено|bu mesaj silindi|bu mesajı sildiniz|pesan ini telah dihapus
        |pesan ini dihapus|anda menghapus pesan ini|تم حذف هذه الرسالة|لقد حذفت هذه الرسالة|הודעה זו נמחקה
        |यह मैसेज डिलीट कर दिया गया है|यह संदेश हटा दिया गया|このメッセージは削除されました|삭제된 메시지입니다
        |此消息已删除|此訊息已刪除""",
    "call": """missed voice call|missed video call|missed group voice call|missed group video call
        |verpasster sprachanruf|verpasster videoanruf|llamada perdida|llamada de voz perdida
        |videollamada perdida|appel vocal manqué|appel vidéo manqué|chamada de voz perdida
        |chamada de vídeo perdida|chiamata vocale persa|videochiamata persa""",
    "location": "live location shared|live-standort wird geteilt|ubicación en tiempo real compartida",
    ATTACHMENT: """null|image omitted|video omitted|audio omitted|gif omitted|sticker omitted|document omitted
        |contact card omitted|bild weggelassen|video weggelassen|audio weggelassen|imagen omitida""",
    SYSTEM: "waiting for this message|waiting for this message. this may take a while",
}
_NOUN_OF = {phrase.strip(): noun for noun, phrases in _PHRASES.items() for phrase in phrases.split("|")}
_AROUND_PHRASE = " .。।\u200e\u200f"


def read(file: File, head: str) -> Chat | None:
    head = "\n" + with_line_feeds(head)
    header = next((each for each in (_HEADER, _COPIED_HEADER) if each.search(head, 0, OPENING)), None)
    if not (header and _is_chat(file, head, header)):
        return None
    chat = Chat(_KIND, folder_of(file.name), r"[A-Z]{3}-\d{8}-WA\d{4}|000\d{5}-[^/]+$")
    before = header.split(head, 1)[0]
    chat.skip(SYSTEM, sum(map(bool, map(str.strip, before.split("\n")))))
    is_sender: dict[str, bool] = {}
    stamp = text = ""
    for stamp, sender, text in entries(file, header):
        if (known := is_sender.get(sender)) is None:
            # A quotation that is still open is a group's name, and the colon is a part of it.
            known = is_sender[sender] = bool(sender) and len(_QUOTES.findall(sender)) % 2 == 0
        if "\n" in text:
            _check_lines(file, text, is_sender)
        if not known:
            chat.skip(SYSTEM)
        elif len(text) < 60 and (noun := _NOUN_OF.get(text.lower().strip(_AROUND_PHRASE))):
            chat.skip(noun)
        elif not (_MAY_HOLD_MORE.search(text) or text.startswith("Messages ")):
            chat.add(sender, text)
        elif typed := _typed(chat, stamp, text.strip()):
            chat.add(sender, typed)
    if "\n" in text and _CUT_HEADER.fullmatch(text.rstrip().rpartition("\n")[2]):
        raise damaged(file, _KIND, "its last line is cut short")
    return chat


def _is_chat(file: File, head: str, header: re.Pattern[str]) -> bool:
    """Diaries and logs have dated lines too. With no mark of WhatsApp's, people must seem to be talking."""
    before, *parts = header.split(head)
    stamps, senders, texts = parts[::3], parts[1::3], parts[2::3]
    lines = sum(map(bool, map(str.strip, head.splitlines())))
    names = [one_line(sender) for sender in senders if sender]
    if (before.strip() and len(stamps) < lines / 2) or LOG_SOURCE.search(stamps[0]):
        return False
    if any(map(_has_own_mark, senders, texts)):
        return sum(bool(LOG_SOURCE.fullmatch(name)) for name in names) <= len(names) / 2
    subjects = tuple({f"{name} " for name in names})
    events = sum(
        not sender and text.startswith(subjects) for sender, text in zip(senders, texts, strict=True)
    )
    if (
        len(names) + events < len(stamps) / 2
        or sum(bool(_NOT_A_NAME.search(name)) for name in names) > len(names) / 2
    ):
        return False
    if file.reading.author or _FILE_NAME.search(file.name) or (not senders[0] and "WhatsApp" in texts[0]):
        return True
    full_names = sum(" " in name and name.istitle() for name in names)
    has_full_names = full_names >= len(names) / 2 or any(re.match(r"\+\d", name) for name in names)
    is_like_log = _LOG_STAMP.match(stamps[0]) or file.suffix == ".log" or all(map(str.isupper, names))
    if len(stamps) < lines / 5 or (is_like_log and not has_full_names):
        return False
    days = [re.findall(rf"{DATE}|\[\d+[-/.]\d+", stamp) for stamp in stamps]
    turns = pairwise((day, sender) for day, sender in zip(days, senders, strict=True) if sender)
    in_a_day = [(sender, other) for (day, sender), (later, other) in turns if day == later]
    has_reply = any(sender != other for sender, other in in_a_day)
    is_monologue = len(in_a_day) > 1 and len(set(names)) == 1
    # Unlike a diary's labels, senders come again.
    come_again = len(set(names)) <= max(4 if has_reply else 2, len(names) - 1)
    return is_monologue or ((has_reply or has_full_names) and come_again)


def _has_own_mark(sender: str | None, text: str) -> bool:
    if not sender:
        return bool(_ENCRYPTION.match(text))
    is_deleted = _NOUN_OF.get(text.lower().strip(_AROUND_PHRASE)) == DELETED
    return bool(is_deleted or _ATTACHED.match(text) or text.startswith(_GENERATED))


def _check_lines(file: File, text: str, senders: Collection[str | None]) -> None:
    """A header that was not understood would be learnt as a part of the message before it."""
    for line, sender in _BROKEN_HEADER.findall(text):
        if sender in senders:
            problem = f"the date and time on line {line_number(file, line):,} are unreadable"
            raise damaged(file, _KIND, problem)
    if len(text) > _LONGEST:
        raise damaged(file, _KIND, f"other text follows the message “{one_line(text[:30])}”")


def _typed(chat: Chat, stamp: str, text: str) -> str:
    """What the sender typed of a message, if anything. The rest is counted."""
    is_ios = not stamp.endswith(("-", "–"))
    edited = _EDITED.search(text, max(0, len(text) - 70)) if text.endswith(">") else None
    if edited and (before := text[: edited.start()].rstrip(f" \n{_GENERATED}")):
        chat.skip("edit mark")
        text = before
    if media := _ATTACHED.match(text):
        name, text = media[1] or media[2] or media[3] or "", text[media.end() :]
        chat.attached.add(name)
        chat.skip(ATTACHMENT)
        if name.startswith(text) or _FILE_LABEL.fullmatch(text):
            return ""
    elif noun := _generated(text, is_ios):
        chat.skip(ATTACHMENT if noun == SYSTEM and stamp.startswith(_GENERATED) else noun)
        return ""
    elif _GENERATED in text and (stamp.startswith(_GENERATED) or text.endswith((" omitted", ">"))) and is_ios:
        chat.attached.update(_CAPTIONED.findall(text))
        chat.skip(ATTACHMENT)
        text = text.partition(_GENERATED)[0].strip()
        if _FILE_LABEL.fullmatch(text):
            return ""
    if "] " in text:
        text = _COPIED_HEADER.sub("\n", f"\n{text}")
    if "@" in text:
        text, count = _PHONE_MENTION.subn("", text)
        chat.skip("phone number", count)
    return text.strip()


def _generated(text: str, is_ios: bool) -> str | None:
    """What a message is, if the app wrote all of it."""
    if _POLL.match(text):
        return "poll"
    if _LOCATION.search(text, 0, 200):
        return "location"
    is_marked = is_ios and text.startswith(_GENERATED) and not text.endswith(("?", "!"))
    if is_marked or _ENCRYPTION.match(text) or text.startswith("EVENT: "):
        return SYSTEM
    return _NOUN_OF.get(text.lower().strip(_AROUND_PHRASE))
