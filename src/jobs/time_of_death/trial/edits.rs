//! Line edits: finding them, making some of them, and carrying them to another version of a file.

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag, capture_diff_slices};

pub use crate::outside::git::Edit;

/// With their endings.
pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.lines_with_terminator().collect()
}

/// Exact to the byte, white space and line endings included.
pub fn between(old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for operation in capture_diff_slices(Algorithm::Myers, old, new) {
        let (tag, old, new) = operation.as_tag_tuple();
        let (old, new) = (old_at..old_at + old.len(), new_at..new_at + new.len());
        (old_at, new_at) = (old.end, new.end);
        match edits.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if last.old.end == old.start => {
                (last.old.end, last.new.end) = (old.end, new.end)
            }
            _ => edits.push(Edit { old, new }),
        }
    }
    edits
}

/// `old` with just these edits, which are in order.
pub fn make<'a>(
    old: &[&[u8]],
    new: &[&[u8]],
    edits: impl IntoIterator<Item = &'a Edit>,
) -> Vec<u8> {
    let mut text = Vec::new();
    let mut add = |lines: Option<&[&[u8]]>| {
        for line in lines.unwrap_or_default() {
            // What was the last line may no longer be.
            if text.last().is_some_and(|&byte| byte != b'\n') {
                text.push(b'\n');
            }
            text.extend_from_slice(line);
        }
    };
    let mut copied = 0;
    for edit in edits {
        add(old.get(copied..edit.old.start));
        add(new.get(edit.new.clone()));
        copied = edit.old.end;
    }
    add(old.get(copied..));
    text
}

/// Does to `target` what turned `old` into `new`; `None` if `target` has changed the same lines.
///
/// Unlike git's merge it accepts edits on neighbouring lines, such as two entries at the top of a
/// changelog. That is safe here, since the result is then tested.
pub fn transplant(old: &[u8], new: &[u8], target: &[u8]) -> Option<Vec<u8>> {
    let (old, new, target) = (lines(old), lines(new), lines(target));
    let theirs = between(&old, &target);
    let mut moved = Vec::new();
    for ours in between(&old, &new) {
        let earlier = theirs
            .partition_point(|their| their.old.end <= ours.old.start && their.old != ours.old);
        let (before, after) = theirs.split_at(earlier);
        if let Some(next) = after.first() {
            if next.old == ours.old && target.get(next.new.clone()) == new.get(ours.new.clone()) {
                continue;
            } else if next.old.start < ours.old.end {
                return None;
            }
        }
        let shifted = |last: &Edit| last.new.end + (ours.old.start - last.old.end);
        let start = before.last().map_or(ours.old.start, shifted);
        moved.push(Edit {
            old: start..start + ours.old.len(),
            new: ours.new,
        });
    }
    Some(make(&target, &new, &moved))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn carried(old: &str, new: &str, target: &str) -> Option<String> {
        let text = transplant(old.as_bytes(), new.as_bytes(), target.as_bytes())?;
        Some(String::from_utf8(text).unwrap())
    }

    #[test]
    fn an_edit_follows_its_lines_and_may_touch_another() {
        assert_eq!(
            carried("a\nb\nc\n", "a\nB\nc\n", "x\nA\nb\nC\n").unwrap(),
            "x\nA\nB\nC\n"
        );
        assert_eq!(carried("1\n", "fix\n1\n", "2\n1\n").unwrap(), "fix\n2\n1\n");
    }

    #[test]
    fn two_edits_of_one_line_conflict_unless_they_are_the_same() {
        assert_eq!(carried("a\nb\n", "a\nB\n", "a\nx\n"), None);
        assert_eq!(carried("a\nb\nc\n", "a\nb\nnew\nc\n", "a\nx\n"), None);
        assert_eq!(
            carried("a\nb\n", "a\nnew\nb\n", "z\na\nnew\nb\n").unwrap(),
            "z\na\nnew\nb\n"
        );
    }

    #[test]
    fn a_line_is_never_glued_to_one_without_an_ending() {
        assert_eq!(carried("a\n", "a\nb\n", "A").unwrap(), "A\nb\n");
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn edits_rebuild_a_file_exactly(old in "[ab\\r\\n]{0,30}", new in "[abc\\n]{0,30}", other in "[ab\\n]{0,30}") {
            prop_assert_eq!(carried(&old, &new, &old), Some(new.clone()));
            prop_assert_eq!(carried(&old, &new, &new), Some(new.clone()));
            prop_assert_eq!(carried(&old, &old, &other), Some(other.clone()));
            carried(&old, &new, &other);
        }
    }
}
