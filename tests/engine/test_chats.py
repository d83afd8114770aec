"""Chat exports and tables with authors. Every message here is model-written, and every name made up."""

import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

import tui_textgen as tt
from tui_textgen.engine.settings import ReadOptions
from tui_textgen.engine.text.loading import load_document

INPUTS = Path(__file__).parents[1] / "inputs"
CHATS = INPUTS / "chats"
PLOT = [
    "who has the ladder this week",
    "I left it behind the shed",
    "we need more compost for the beans",
    "the beans look fine to me",
    "see you at the plot on sunday",
    "I can bring tea and a spade",
]
NICE_ONE = "@Ben Osei nice one :happy_bean:"
SAMPLES = {
    "whatsapp-android.txt": [*PLOT, "two things the gate sticks"],
    "whatsapp-ios.zip": PLOT,
    "discord.txt": [*PLOT, NICE_ONE],
    "discord.json": [*PLOT, NICE_ONE],
    "discord.csv": [*PLOT, NICE_ONE],
    "irc.log": PLOT,
    "slack.zip": [*PLOT[:3], "@ben see the seed list in #garden & reply :+1:"],
    "telegram-account.json": [*PLOT, "seeds are cheap at https://example.org/a_b", *PLOT[:2]],
    "tweets.js": ["#beans & peas are up <3", *PLOT[:3]],
    "outbox.json": [*PLOT[:3], "@ben it's raining stay in and read"],
    "messenger.json": [
        "on se voit à la fête cet été",
        "I’ll bring the rake 😀",
        "ça marche, à bientôt",
        "привет всем",
    ],
}
LRM = "\u200e"
NOTE = "My own notes on the plot."


def opened(path, **options):
    return load_document([str(path)], ReadOptions(**options))


def messages(path, **options):
    lines = str(opened(path, **options).text).split("\n")
    return list(filter(None, map(str.strip, lines)))


def left_out(path):
    return {noun: n for noun, n in opened(path).left_out.items() if noun not in ("timestamp", "sender name")}


def sample(name):
    return (CHATS / name).read_text(encoding="utf-8")


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("name", SAMPLES)
def test_only_what_people_typed_is_learnt(name):
    assert messages(CHATS / name) == SAMPLES[name]
    assert len(tt.read(CHATS / name)) == len(SAMPLES[name])


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith(".zip")])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"\n\n{text}\n\n".encode(),
    ],
    ids=["windows", "cr", "utf-16", "blank lines"],
)
def test_an_export_saved_again_under_another_name(write, name, save):
    assert messages(write("copy", save(sample(name)))) == SAMPLES[name]


def test_what_is_left_out_is_counted():
    assert opened(CHATS / "whatsapp-android.txt").left_out == {
        "timestamp": 7,
        "sender name": 7,
        "system line": 2,
        "attachment": 1,
        "deleted message": 1,
        "edit mark": 1,
    }
    assert "read as a WhatsApp chat" in tt.read(CHATS / "whatsapp-android.txt").notice
    assert left_out(CHATS / "tweets.js") == {"retweet": 1}
    assert left_out(CHATS / "slack.zip") == {"system line": 1, "other file": 3}


def test_verbatim_leaves_nothing_out():
    assert messages(CHATS / "irc.log", verbatim=True) == sample("irc.log").splitlines()


@pytest.mark.parametrize(
    ("name", "author"),
    [
        ("discord.csv", "mira"),
        ("discord.txt", "MIRA"),
        ("discord.json", "mira"),
        ("discord.json", "Mira Holt"),
    ],
)
def test_choosing_an_author(name, author):
    assert messages(CHATS / name, author=(author,)) == [*PLOT[1::2], NICE_ONE]


def test_an_unknown_author_gets_the_list():
    with pytest.raises(tt.TextgenError, match=r"no author named zed.*mira \(4\), ben \(3\)"):
        tt.read(CHATS / "discord.csv", author="zed")


@pytest.mark.parametrize(
    "stamp",
    [
        "3/9/24, 9:10\u202fPM -",
        "09/03/2024, 9:10\u202fpm -",
        "09.03.24, 21:10 -",
        "09.03.24 um 21:10 -",
        "09/03/2024 à 21:10 -",
        "9/3/24, 9:10\xa0p.\xa0m. -",
        "09-03-2024 21:10 -",
        "9.3.2024 klo 21.10 -",
        "2024-03-09 21:10 -",
        "2024. 03. 09. 21:10 -",
        "9.03.24 г., 21:10 ч. -",
        "9.03.2024 öğleden sonra 9:10 -",
        "2024/3/9 下午9:10 -",
        "2024年3月9日 21:10 -",
        "2024. 3. 9. 오후 9:10 -",
        "21:10, 09/03/2024 -",
        "٩\u200f/٣\u200f/٢٠٢٤، ٩:١٠ م -",
        "\u200f۱۴۰۲/۱۲/۱۹،\u200f ۲۱:۱۰ -",
        "९/३/२४, ९:१० म.उ. -",
        "[3/9/24, 9:10:30\u202fPM]",
        "[09.03.24, 21:10:30]",
        "[2024-03-09 21 h 10 min 30 s]",
        "[2024-03-09 21:10:30]",
        "[9:10 PM, 3/9/2024]",
        "09/03/14 21:10:30:",
    ],
)
def test_whatsapp_dates(write, stamp):
    lines = ["Mira Holt: at 9:30: tea", "Mira Holt left", "\u202a+1 202-555-0143\u202c: a\n\nb"]
    path = write("a.txt", "".join(f"{stamp} {line}\n" for line in lines))
    assert messages(path) == ["at 9:30: tea", "a b"]
    assert opened(path).authors == {"Mira Holt": 1, "+1 202-555-0143": 1}


ANDROID = [
    ("<Medien ausgeschlossen>", None, "attachment"),
    ("<メディアなし>", None, "attachment"),
    ("<Без медиафайлов>\nour shed", "our shed", "attachment"),
    ("IMG-20240309-WA0001.jpg (tiedosto liitetty)\nour shed", "our shed", "attachment"),
    ("Rota.pdf (file attached)\nRota.pdf", None, "attachment"),
    ("null", None, "attachment"),
    ("", None, "attachment"),
    ("Se eliminó este mensaje.", None, "deleted message"),
    ("Missed voice call", None, "call"),
    ("ja <Diese Nachricht wurde bearbeitet.>", "ja", "edit mark"),
    ("POLL:\nWhich day?\nOPTION: Friday (2 votes)\nOPTION: Sunday (0 votes)", None, "poll"),
    ("UMFRAGE:\nWann?\nOPTION: Freitag (1 Stimme)", None, "poll"),
    ("ubicación: https://maps.google.com/?q=51.5,-0.1", None, "location"),
    ("@12025550143 are you in", "are you in", "phone number"),
    ("ask @\u2068+1 202-555-0143\u2069 first", "ask first", "phone number"),
    ("rota\n12/3 mira: bins\n19/3 - mira: bins", "rota 12/3 mira: bins 19/3 - mira: bins", None),
    ("IMG-20240309-WA0001.jpg (file attached)\nfrom example.com", "from example.com", "attachment"),
    ("look\n[09/03, 09:10] Ben Osei: it sticks", "look it sticks", None),
    ("dates:\n12/03/2024 10:00 dentist: early", "dates: 12/03/2024 10:00 dentist: early", None),
    *(
        (typed, typed, None)
        for typed in ("<3", "<sigh>", "a <b> c", "see a.pdf (the new one)", "me@12345678.org")
    ),
]
IOS = [
    (f"{LRM}изображение отсутствует", None, "system line"),
    (f"{LRM}<attached: 00000012-PHOTO-2024-03-09.jpg>", None, "attachment"),
    (f"our shed {LRM}image omitted", "our shed", "attachment"),
    (f"our shed {LRM}<attached: 00000012-PHOTO-2024-03-09.jpg>", "our shed", "attachment"),
    (f"Rota.pdf • {LRM}3 pages {LRM}document omitted", None, "attachment"),
    (f"{LRM}This message was deleted.", None, "deleted message"),
    (f"{LRM}Voice call. {LRM}2 min", None, "system line"),
    (f"{LRM}Ben added \u202a+1 202-555-0143\u202c", None, "system line"),
    (f"yes {LRM}<This message was edited>", "yes", "edit mark"),
    (f"{LRM}POLL:\nWhich day?\n{LRM}OPTION: Friday (2 votes)", None, "poll"),
]


@pytest.mark.parametrize(
    ("stamp", "text", "typed", "noun"),
    [("3/9/24, 9:10 AM -", *case) for case in ANDROID] + [("[09/03/2024, 09:10:30]", *case) for case in IOS],
)
def test_what_whatsapp_writes_for_a_sender(write, stamp, text, typed, noun):
    path = write("a.txt", f"{stamp} mira: hello\n{stamp} ben: {text}\n{stamp} mira: bye\n")
    assert messages(path) == ["hello", *filter(None, [typed]), "bye"]
    assert left_out(path) == ({noun: 1} if noun else {})


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ("09/03/2024, 09:10 -", "09/03/2024, 14:00 -", {}),
        ("2024-03-09 09 h 10 -", "2024-03-09 09 h 12 -", {}),
        ("[3/9, 9:10 AM]", "[3/9, 11:10 AM]", {}),
        ("[2024-03-09 09:10:00]", "[2024-03-09 09:11:00]", {"author": ("mum", "tom")}),
    ],
)
def test_a_few_messages_with_no_mark_of_whatsapps(write, first, second, options):
    path = write("a.txt", f"{first} Mum: are you home\n{second} Tom: not yet\n")
    assert messages(path, **options) == ["are you home", "not yet"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Mum: a", "Mum: b", "Mum: c"],
        ["Mum created a group", *["Mum added +1 202-555-0143"] * 3, "Mum: a", "Tom: b", "Mum: c"],
    ],
)
def test_one_sender_or_mostly_system_lines(write, lines):
    assert messages(write("a.txt", "".join(f"09/03/2024, 09:10 - {line}\n" for line in lines))) == list("abc")


def test_a_nick_may_begin_with_a_digit(write):
    assert messages(write("a.log", sample("irc.log") + "09:30 <2beans> me too\n")) == [*PLOT, "me too"]


def test_an_export_cut_in_a_long_message(write):
    cut = "and so on " * 200 + "\n" + sample("whatsapp-android.txt")
    assert messages(write("a.txt", cut)) == SAMPLES["whatsapp-android.txt"]


@pytest.mark.parametrize(
    "layout",
    [
        "[09:10:00] {}: hello\n",
        "09:10\t{}\thello\n",
        "<{}> hello\n",
        "{} — Today at 9:10 AM\nhello\n",
        "{}, [09.03.2024 09:10]\nhello\n\n",
    ],
)
def test_a_chat_of_an_unknown_layout_gets_a_notice(write, layout):
    path = write("a.txt", "".join(map(layout.format, ["Mira", "Ben", "Mira"])))
    (notice,) = opened(path).notices
    assert notice.startswith("Times and names stay in a.txt")
    assert opened(path, verbatim=True).notices == ()


def test_a_piped_export_is_not_named_after_a_file_in_it():
    with (CHATS / "slack.zip").open("rb") as pipe:
        assert load_document(["-"], ReadOptions(), stdin=pipe).name == "standard input"


def test_what_windows_adds_to_a_zip_is_not_learnt(write):
    members = {
        "Chat\\_chat.txt": sample("whatsapp-android.txt"),
        "Chat\\Desktop.ini": "[.ShellClassInfo]",
        "Chat\\.git\\HEAD": "ref: main",
    }
    assert messages(write("a.zip", zipped(members))) == SAMPLES["whatsapp-android.txt"]


def test_a_colon_in_a_system_line_makes_no_sender(write):
    renamed = '3/9/24, 9:30 AM - Ben changed the group name from "Plot" to "Plot: 2024"\n'
    assert (
        messages(write("a.txt", sample("whatsapp-android.txt") + renamed)) == SAMPLES["whatsapp-android.txt"]
    )


def test_long_exports_lose_nothing_between_pieces(write):
    texts = [f"row {number}\nis sown" + "\nand dug" * (number % 7) for number in range(3000)]
    log = "".join(f"3/9/24, 9:10 AM - Mira Holt: {text}\r\n" for text in texts)
    page = telegram_page(*(telegram_message(text.replace("\n", "<br>"), "Mira") for text in texts))
    expected = [text.replace("\n", " ") for text in texts]
    assert messages(write("a.txt", log)) == messages(write("messages.html", page)) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["--- Log opened Sat Mar 09 2024", "09:10 <+mira> a <b>", "09:10  * ben waves", "09:11 < ben_> c"],
        ["[09:09:00] *** Joins: ben_ (b@example.org)", "[09:10:00] <mira> a <b>", "[09:11:00] <ben_> c"],
        [
            "**** BEGIN LOGGING AT Sat Mar  9 09:00:00 2024",
            "",
            "Mar 09 09:10:00 <mira>\ta <b>",
            "mär 09 09:11:00 <ben_>\tc",
        ],
        [
            "Session Start: Sat Mar 09 09:00:00 2024",
            "Session Ident: #plot",
            "\x0303[09:09] * Now talking in #plot",
            "\x0301[09:10] <@mira> a \x02<b>\x02",
            "[09:11] <ben_> \x034,1c\x0f",
        ],
        [
            "2024-03-09 09:09:00\t-->\tben_ (b@example.org) has joined #plot",
            "2024-03-09 09:10:00\t@mira\ta <b>",
            "2024-03-09 09:10:30\t *\tmira waves",
            "2024-03-09 09:11:00\tben_\tc",
        ],
    ],
    ids=["irssi", "ZNC", "HexChat", "mIRC", "WeeChat"],
)
def test_irc_clients(write, lines):
    path = write("plot.log", "\n".join(lines))
    assert messages(path, encoding="utf-8") == ["a <b>", "c"]
    assert opened(path, encoding="utf-8").authors == {"mira": 1, "ben_": 1}


def telegram_message(text, sender=None, forwarded=False):
    name = f'<div class="from_name">\n{sender}\n</div>' if sender else ""
    body = f'<div class="text">\n{text}\n</div>'
    if forwarded:
        body = f'<div class="forwarded body"><div class="from_name">Kim</div>{body}</div>'
    return (
        '<div class="message default clearfix"><div class="body"><div class="date details">09:10</div>'
        f'{name}{body}<span class="reactions"><span class="emoji">👍</span></span></div></div>\n'
    )


def telegram_page(*parts):
    return (
        '<!DOCTYPE html>\n<html><body><div class="page_header"><div class="text bold">Plot</div></div>'
        '<div class="page_body chat_page"><div class="history"><div class="message service">'
        f'<div class="body details">9 March 2024</div></div>{"".join(parts)}</div></div></body></html>\n'
    )


def test_telegram_html(write):
    page = telegram_page(
        telegram_message("seeds are <strong>cheap</strong>er<br>&amp; good", "Mira"),
        telegram_message("not hers", forwarded=True),
        telegram_message("hers too"),
        telegram_message("fine", "Ben"),
    )
    assert messages(write("messages.html", page), author=("Mira",)) == [
        "seeds are cheaper & good",
        "hers too",
    ]
    assert left_out("messages.html") == {"system line": 1, "forwarded message": 1}


def test_telegram_json_of_one_chat(write):
    records = [
        {"type": "message", "from": None, "text": 'she wrote "messages": [ twice'},
        {"type": "message", "from": "Mira", "forwarded_from": "Kim", "text": "not hers"},
        {"type": "message", "from": "Telegram", "from_id": "user777000", "text": "Login code: 12345"},
        {"type": "message", "from": "Mira", "photo": "photos/photo_1.jpg", "text": ""},
    ]
    path = write("result.json", json.dumps({"name": "Plot", "type": "private_group", "messages": records}))
    assert messages(path) == ['she wrote "messages": [ twice']
    assert left_out(path) == {"forwarded message": 1, "system line": 1, "attachment": 1}


DISCORD_PAGE = (  # minified, as the exporter writes it
    "<!DOCTYPE html><body><div class=preamble><div class=preamble__entry>Plot</div></div><div class=chatlog>"
    "<div class=chatlog__message-group><div class=chatlog__message>"
    "<span class=chatlog__system-notification-content>joined the server.</span></div></div>"
    "<div class=chatlog__message-group><div class=chatlog__message>"
    "<div class=chatlog__reply><div class=chatlog__reply-content>an earlier line</div></div>"
    "<span class=chatlog__author title=mira>Mira Holt</span><span class=chatlog__timestamp>9:10</span>"
    '<div class="chatlog__content chatlog__markdown"><span>nice <img alt=bean> <img alt=😀></span>'
    "<span class=chatlog__edited-timestamp>(edited)</span></div></div>"
    "<div class=chatlog__message><div class=chatlog__content>and <em>more</em></div></div></div>"
    "<div class=chatlog__message-group><div class=chatlog__message><span class=chatlog__author>Rota</span>"
    "<span class=chatlog__author-tag>BOT</span><div class=chatlog__content>Level up</div></div></div>"
    "</div><div class=postamble>Exported 4 message(s)</div>"
)


def test_discord_html(write):
    path = write("plot.html", DISCORD_PAGE)
    assert messages(path) == ["nice :bean: 😀", "and more"]
    assert opened(path).authors == {"Mira Holt @mira": 2}
    assert left_out(path) == {"system line": 1, "bot message": 1}


@pytest.mark.parametrize(
    "stamp", ["09.03.2024 09:19", "2024/3/9 上午9:19", "09:19 9/3/24", "09-Mar-20 09:19 AM"]
)
def test_discord_text_with_embeds(write, stamp):
    more = f"[{stamp}] ben (pinned)\na\n\n[9:10] b\n\n{{Attachments}}\nhttps://example.org/a.png\n\n{{Embed}}\nBeans\n\n\n"
    path = write("a.txt", sample("discord.txt").replace("[3/9/2024 9:11", more + "[3/9/2024 9:11"))
    assert messages(path, author=("ben",)) == ["a [9:10] b", *PLOT[::2]]


def test_messenger_system_lines(write):
    system = [
        "Ben left the group.",
        "mira_h sent an attachment.",
        "Liked a message",
        "Ben set your nickname to B.",
    ]
    typed = ["I left the group.", "I reacted badly to your message", "he liked a message of mine"]
    records = [{"sender_name": "ZoÃ«", "timestamp_ms": 1, "content": text} for text in system + typed]
    path = write("message_1.json", json.dumps({"participants": [], "messages": records}))
    assert messages(path, author=("Zoë",)) == typed


def test_messenger_backup_is_not_repaired(write):
    records = [
        {"senderName": "Zoë", "text": "à bientôt", "isUnsent": False},
        {"senderName": "Zoë", "isUnsent": True},
    ]
    assert messages(write("Zoë_1.json", json.dumps({"threadName": "Zoë", "messages": records}))) == [
        "à bientôt"
    ]


def test_a_tweet_keeps_its_links_but_not_its_images(write):
    link = {"url": "https://t.co/a1", "expanded_url": "https://example.org/?a=1&copy=2"}
    tweets = [{"full_text": "see https://t.co/a1 https://t.co/b2", "entities": {"urls": [link]}}]
    path = write("tweet.js", f"window.YTD.tweet.part0 = {json.dumps(tweets)};")
    assert messages(path) == ["see https://example.org/?a=1&copy=2"]


def test_a_direct_toot_is_not_learnt(write):
    outbox = json.loads(sample("outbox.json"))
    outbox["orderedItems"][0]["to"] = ["https://example.org/users/ben"]
    outbox["orderedItems"][1]["to"] = ["https://example.org/users/mira/followers"]
    path = write("outbox.json", json.dumps(outbox))
    assert messages(path) == SAMPLES["outbox.json"][1:]
    assert left_out(path) == {"direct message": 1, "boost": 1}


def slack_day(text):
    return json.dumps([{"type": "message", "user": "U1", "text": text, "ts": "1709975401.0001"}])


SECRET = '[{"text": "a private record of some length"}]'
THREAD = json.dumps({"messages": [{"sender_name": "Mira", "timestamp_ms": 1, "content": "hello there"}]})
EXPORTS = {
    "WhatsApp": {
        "_chat.txt": f"[09/03/2024, 09:10:30] Mira: hello there\n"
        f"[09/03/2024, 09:10:31] Mira: {LRM}<attached: Kim.vcf>",
        "Kim.vcf": "BEGIN:VCARD\nTEL:+1 202-555-0143\nEND:VCARD",
        "00000003-Rota.txt": "private",
    },
    "Telegram": {
        "chats/chat_01/messages.html": telegram_page(telegram_message("hello there", "Mira")),
        "chats/chat_01/files/rota.txt": "private",
        "lists/contacts.html": "<p>private</p>",
        "export_results.html": "<p>private</p>",
        "js/script.js": "function private() {}",
    },
    "Discord": {
        "Messages/c1/messages.json": '[{"ID": 1, "Timestamp": "", "Contents": "hello <@123>",'
        '"Attachments": ""}]',
        "Messages/c2/messages.csv": "ID,Timestamp,Contents,Attachments\n2,2024-03-09 09:10:00,there,\n",
        "Messages/c1/channel.json": SECRET,
        "Messages/index.json": SECRET,
        "Account/user.json": '{"username": "mira", "text": "private"}',
        "README.txt": "private",
    },
    "Slack": {
        "users.json": '[{"id": "U1", "name": "mira", "profile": {"title": "private"}}]',
        "dms.json": SECRET,
        "garden/2024-03-09.json": slack_day("hello <@U9> there"),
        "D012AB/2024-03-09.json": slack_day("private"),
    },
    "Messenger": {
        "your_facebook_activity/messages/inbox/plot_1/message_1.json": THREAD,
        "your_facebook_activity/comments_and_reactions/comments.json": SECRET,
        "personal_information/profile_information/profile_information.json": SECRET,
    },
    "Twitter": {
        "data/tweets.js": 'window.YTD.tweets.part0 = [{"tweet": {"full_text": "hello there"}}]',
        "data/account.js": 'window.YTD.account.part0 = [{"account": {"username": "mira"}}]',
        "data/direct-messages.js": f"window.YTD.direct_messages.part0 = {SECRET}",
        "data/manifest.js": "window.__THAR_CONFIG = {}",
        "assets/js/main.js": "function private() {}",
        "Your archive.html": "<p>private</p>",
    },
    "Mastodon": {
        "outbox.json": '{"@context": "https://www.w3.org/ns/activitystreams",'
        '"orderedItems": [{"type": "Create",'
        '"actor": "https://example.org/users/mira", "object": {"content": "<p>hello there</p>"}}]}',
        "actor.json": SECRET,
    },
}


@pytest.mark.parametrize("service", EXPORTS)
def test_an_exports_other_files_are_not_learnt_but_the_users_are(write, service):
    archive = write("export.zip", zipped(EXPORTS[service]))
    assert " ".join(messages(archive, author=("mira",))) == "hello there"
    for name, content in (EXPORTS[service] | {"zz.txt": NOTE, "zz/more.json": json.dumps([NOTE])}).items():
        write(f"mine/{name}", content)
    assert " ".join(messages("mine")) == f"hello there {NOTE} {NOTE}"


def test_an_exports_photos_need_no_notice_of_their_own(write):
    archive = zipped({"Chat.txt": sample("whatsapp-android.txt"), "IMG-20240309-WA0001.jpg": b"\xff\xd8"})
    assert opened(write("a.zip", archive)).notices == ()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", sample("whatsapp-android.txt").replace("9:13", "9:?3"), "WhatsApp.*line 6"),
        ("a.txt", sample("whatsapp-android.txt") + "3/9/24, 9:2", "WhatsApp.*cut short"),
        ("a.txt", sample("whatsapp-android.txt") + "A book was added here.\n" * 4000, "other text follows"),
        ("a.txt", sample("discord.txt")[:500], "Discord.*cut short"),
        ("a.json", sample("discord.json")[:2000], "Discord.*cut short"),
        ("a.json", sample("discord.json").rstrip()[:-1], "Discord.*cut short"),
        ("a.json", sample("discord.json").replace('"author"', '"writer"'), "Discord.*another layout"),
        ("a.csv", sample("discord.csv") + '"100","mira"', "Discord.*does not fit"),
        ("a.html", DISCORD_PAGE[:-100], "Discord.*cut short"),
        ("a.html", telegram_page(telegram_message("a", "Mira"))[:-20], "Telegram.*cut short"),
        ("a.json", sample("telegram-account.json")[:200], "Telegram.*cut short"),
        ("a.json", sample("telegram-account.json").replace('"Ben Osei"', "7"), "Telegram.*another layout"),
        ("messages/inbox/plot_1/message_1.json", '{"participants": [{"na', "Messenger.*cut short"),
        ("a.zip", zipped({"channels.json": "[]", "a/2024-03-09.json": '[{"user": "U'}), "Slack.*cut short"),
        ("a.js", sample("tweets.js")[:600], "Twitter.*cut short"),
        ("a.log", sample("irc.log") + "stray words\n", "IRC.*line 9"),
        ("message_1.html", "<html><style>._a6-g{}</style>", "Messenger.*as JSON"),
        ("like.js", f"window.YTD.like.part0 = {SECRET}", "Twitter.*no text"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_file_that_nearly_fits_gets_a_message(write, name, content, cause):
    with pytest.raises(tt.TextgenError, match=cause):
        tt.read(write(name, content))


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith(".zip")])
def test_a_cut_export_gives_no_sender_and_no_traceback(write, name):
    text, learnt = sample(name), []
    for end in range(len(text) // 2, len(text), 7):
        with suppress(tt.TextgenError):
            learnt += messages(write(name, text[:end]))
    assert not [line for line in learnt if "Mira Holt" in line or "<@ben>" in line or "2024" in line]


NOT_CHATS = {
    "diary": "3/9/24, 9:10 AM - Woke late.\n3/9/24, 9:40 AM - Sent a friend a WhatsApp.\n"
    "3/10/24, 8:00 AM - Idea: peas",
    "labelled diary": "3/9/24, 9:10 - Mood: fine\n3/9/24, 9:11 - Weather: wet\n3/10/24, 9:10 - Mood: low",
    "sowing diary": "9.3.2024 10:00 - Beans: sown\n10.3.2024 11:00 - Peas: sown\n20.3.2024 09:00 - Beans: up",
    "one label": "3/9/24, 9:10 - Entry: wet\n3/10/24, 9:10 - Entry: dry\n3/11/24, 9:10 - Entry: wet",
    "levels": "2024-03-09 09:10:30 - INFO: started\n2024-03-09 09:10:31 - ERROR: no disk",
    "levels first": "09/03/2024 09:10 INFO - Backup: done\n09/03/2024 09:11 INFO - Upload: done",
    "jobs": "09/03/2024 09:10:30 - Backup: done\n09/03/2024 09:10:31 - Upload: done",
    "bracketed": "[2024-03-09 09:10:30] Cache: warm\n[2024-03-09 09:10:31] Queue: empty",
    "framework": "[09/03/2024 09:10:30] app.INFO: up\n[09/03/2024 09:10:31] db.pool: up",
    "angled levels": "Mar 09 09:10:00 <info> link is up\nMar 09 09:10:01 <warn> link is slow",
    "tabbed log": "2024-03-09 09:10:00\tsshd\taccepted\n2024-03-09 09:10:01\tcron\tran",
    "timetable": "09:10 Tea\n09:30 Digging\n10:00 Tea again",
    "verses": "1:1 In the spring we dug.\n1:2 And the beans came up.",
    "tagged": "<s> we dug at 9:10 </s>\n<unk> came up",
    "story": "3/9/24, 9:10 AM - Mira Holt: come now\n3/9/24, 9:11 AM - Ben Osei: why\n"
    + "He did not go.\n" * 30,
    "quoting story": "He read it twice.\n" * 9
    + "3/9/24, 9:10 AM - Mira Holt: <Media omitted>\nHe did not go.",
}


@pytest.mark.parametrize("kind", NOT_CHATS)
def test_dated_lines_are_not_always_a_chat(write, kind):
    document = opened(write("a.txt", NOT_CHATS[kind]))
    assert not document.kinds and str(document.text) == NOT_CHATS[kind]
    assert not document.notices or kind == "sowing diary"  # whose labels come again, as senders do


def test_no_real_book_or_list_is_a_chat(data):
    paths = [path for folder in ("books", "lines", "ptb", "flickr8k") for path in (data / folder).iterdir()]
    assert paths and [path.name for path in paths if opened(path).kinds] == []


def test_a_plain_text_loads_no_reader():
    code = "import sys, tui_textgen as tt; tt.read('pen'); print([m for m in sys.modules if 'chats.' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Author,Date,Content\nMira,1,we dug\nBen,2,\nBen\nBen,3,it rained\nMira,4,we left\n"),
        (
            "a.tsv",
            "Character\tDialogue\nMira\twe dug\nBen\tit rained all day long, as it does\nMira\twe left\n",
        ),
        ("a.csv", "Name,Message\nMira,we dug\nBen,it rained\nMira,we left\n"),
        ("a.csv", "name,author,text\nBen,Mira,we dug\nMira,Ben,it rained\nBen,Mira,we left\n"),
        ("a.jsonl", '{"role": "Mira", "content": ["we dug", "we left"]}\n{"role": "Ben", "content": "no"}'),
        ("a.csv", "text,user_name\nwe dug,Mira\nit rained,Ben\nwe left,Mira\n"),
        (
            "a.jsonl",
            '{"text": "we dug", "speaker": "Mira"}\n{"text": "no one"}\n'
            '{"speaker": "Ben"}\n{"speaker": "Mira", "text": "we left"}',
        ),
        (
            "a.json",
            '[{"user": {"name": "Mira"}, "text": ["we dug", "we left"]},'
            '{"user": {"name": "Ben"}, "text": "no"}]',
        ),
    ],
)
def test_a_tables_authors(write, name, content):
    assert messages(write(name, content), author=("mira",)) == ["we dug", "we left"]
    assert opened(name).kinds == ("a table",)


def test_a_role_in_the_first_row_is_no_heading(write):
    rows = ["who has the ladder this week?", "It is behind the shed.", "Thank you very much."]
    table = f"user,{rows[0]}\nassistant,{rows[1]}\nuser,{rows[2]}\n"
    assert messages(write("a.csv", table)) == rows


def test_a_table_about_telegram_is_a_table(write):
    table = {"about": "Notes on Telegram", "messages": [{"from": "Mira", "text": "we dug"}]}
    assert opened(write("a.json", json.dumps(table))).kinds == ("a table",)


def test_a_discord_table_that_was_edited_and_joined(write):
    table = sample("discord.csv").replace("AuthorID", "Author ID").replace("\n", ",Seen\n")
    assert messages(write("a.csv", table * 2)) == SAMPLES["discord.csv"] * 2


def test_entities_in_cells(write):
    path = INPUTS / "documents/entities.csv"
    assert messages(path) == [
        "beans & peas are up <3",
        'it\'s a "good" year for leeks',
        "rain > sun this week",
    ]
    assert messages(path, verbatim=True)[0] == "beans &amp; peas are up &lt;3"
    typed = "AT&T; see x.org/?a=1&copy=2 &notes; R&D"
    assert messages(write("a.csv", f"id,text\n1,{typed}\n")) == [typed]


def test_the_column_that_was_taken_is_named():
    assert "column author" in tt.read(INPUTS / "other/no-text-column.csv").notice
