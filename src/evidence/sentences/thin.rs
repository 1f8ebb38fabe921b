//! Words that are real but say nothing: "fix", "wip", "ㅇㅇ".

use crate::evidence::words::negation::has_negation;
use crate::evidence::words::{is_stop_word, is_unspaced, tokens};

const FILLER: &str = "fix fixes fixed fixing fixup hotfix bugfix bug bugs wip update updates \
    updated change changes changed tweak tweaks cleanup clean up refactor refactoring typo typos \
    minor small little quick misc stuff things thing oops tmp temp test tests testing initial \
    first commit init done work progress save final try add added remove removed readme code \
    chore feat todo fixme xxx asdf lol ok lint format formatting style review comments issue \
    fehler behoben kleine änderung änderungen \
    수정 버그 오타 작업 작업중 중 업데이트 테스트 임시 커밋 정리 추가 변경 저장";
const UNSPACED_FILLER: &str =
    "修复 修改 修正 更新 提交 测试 问题 错误 一下 一些 代码 优化 初始 バグ 変更";

pub fn is_thin(text: &str) -> bool {
    let (mut words, mut telling) = (0, 0);
    for token in tokens(text) {
        if token.starts_with(is_unspaced) {
            // A Chinese or Japanese word is about two characters.
            let rest = UNSPACED_FILLER
                .split(' ')
                .fold(token.to_owned(), |rest, filler| rest.replace(filler, ""));
            words += token.chars().count().div_ceil(2);
            telling += rest.chars().count() / 2;
        } else {
            let word = token.to_lowercase();
            let is_bare_jamo = word.chars().all(|c| ('ㄱ'..='ㅣ').contains(&c));
            let is_filler = FILLER.split(' ').any(|filler| filler == word);
            let is_stray_letter = word.len() == 1 && word.starts_with(char::is_alphabetic);
            words += 1;
            telling +=
                usize::from(!(is_bare_jamo || is_filler || is_stray_letter || is_stop_word(&word)));
        }
    }
    // "Do not remove this" is a warning, though each of its words is empty.
    words < 2 || (telling == 0 && !(words > 2 && has_negation(text)))
}
