"""Does the standard briefing bring back the one old dead end that bears on the task?

All of the data is generated: 30 model-written pairs of a task and a dead end, planted among 5,000
entries that are drawn at random from word lists. The lists share the pairs' everyday words.
"""

import random
import tempfile
from pathlib import Path

from harness import new_project, relay

PAIRS = """\
Verify webhook signatures from the bank | Parsing the body before checking the webhook signature changes its bytes
Generate thumbnails for uploaded photos | The thumbnail library ran out of memory on panorama photos
Paginate the audit trail | Offset pagination skips rows when the audit table grows meanwhile
Send reminder emails in the reader's timezone | Storing the timezone as an offset broke reminders at daylight saving
Export invoices as PDF | The PDF renderer drops the invoice footer on a second page
Throttle login attempts | Throttling by address locked out a whole office at login
Migrate passwords to argon2 | Rehashing every password with argon2 in one migration timed out
Add fuzzy search for authors | Trigram indexes made fuzzy author lookups slower than a scan
Resume interrupted uploads | The proxy buffers chunked uploads, so resuming never saw an offset
Deduplicate imported contacts | Matching contacts by phone number merged families, so deduplication failed
Cache the currency exchange rates | Caching exchange rates for a day mispriced refunds
Rotate the signing certificate | Old clients pin the certificate, and rotation locked them out
Stream large spreadsheets to the browser | The spreadsheet writer holds all rows, so streaming saved nothing
Support barcode scanners at checkout | Scanners type the barcode faster than the debounce allows
Archive inactive tenants | Archiving a tenant by cascade deleted shared templates
Show a map of delivery routes | Drawing every delivery route as markers froze the map
Retry failed payouts | Retrying a payout without an idempotency key paid twice
Translate the onboarding wizard | Concatenated wizard strings cannot be translated into German
Compress nightly backups | Compressing backups inline doubled the nightly lock time
Detect duplicate bookings | A unique index missed overlapping bookings
导出借阅清单 | 借阅清单不加 BOM 在表格软件里会乱码
接入短信验证码 | 短信网关要求企业资质，验证码发不出去
逾期罚款按天计算 | 用浮点数算罚款会差一分钱
支持扫码登录 | 扫码后轮询太频繁，登录接口被限流
压缩上传的封面图片 | 封面转成低质量格式后图片文字看不清
同步库存到门店 | 门店离线时库存增量会重复应用
生成月度对账单 | 对账单按自然月切分会漏掉跨时区的交易
给搜索加拼音匹配 | 拼音分词对多音字无效，搜索结果错乱
定时清理过期订单 | 一次删除全部过期订单会锁表
打印快递面单 | 热敏打印机不支持面单里的矢量字体"""

_ENGLISH = (
    "fixed cleaned moved tested renamed split added sent showed generated exported cached retried".split(),
    "slow failed large old nightly shared empty stale duplicate imported inactive monthly".split(),
    "login search upload email index table browser client migration report form queue worker session invoice photo rate map backup booking password author contact template".split(),
)
_CHINESE = (
    "修复 整理 重构 测试 导出 生成 同步 清理 支持".split(),
    "过期 重复 缓慢 失败 临时 每日".split(),
    "登录 搜索 订单 图片 接口 清单 页面 队列 配置 库存 日志 权限 报表".split(),
)


def sentence(chance: random.Random) -> str:
    english = chance.random() < 0.67
    words = [chance.choice(kind) for kind in (_ENGLISH if english else _CHINESE) * 2]
    return (" " if english else "").join([*words[:3], "after" if english else "之后", *words[3:]])


def main(root: Path) -> None:
    chance, pairs = random.Random(1), [line.split(" | ") for line in PAIRS.split("\n")]
    dead_ends = [sentence(chance) if chance.random() < 0.3 else "" for _ in range(5000)]
    for position, (_, planted) in zip(chance.sample(range(100, 5000), 30), pairs, strict=True):
        dead_ends[position] = planted
    with (new_project(root) / "LOG.md").open("a", encoding="utf-8") as log:
        for dead_end in dead_ends:
            log.write("\n## 2026-01-01 10:00 | model=bench | task=maintenance\n")
            log.write(
                f"- Summary: {sentence(chance)}\n" + f"- Dead end: {dead_end}\n" * bool(dead_end)
            )
    relay(root, "archive")
    ids = [relay(root, "task", "add", title)["task"]["id"] for title, _ in pairs]
    briefings = [relay(root, "session", "start", "--task", id)["briefing"] for id in ids]
    missed = [pair[0] for pair, text in zip(pairs, briefings, strict=True) if pair[1] not in text]
    print(
        f"Shown in {30 - len(missed)} of 30, among {sum(map(bool, dead_ends))} dead ends. Missed: {missed}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary, "project"))
