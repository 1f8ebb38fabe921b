use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

const PYTEST_PASSING: &str =
    "collected 2 items\n\ntests/test_cart.py ..   [100%]\n\n=== 2 passed in 0.01s ===\n";
const PYTEST_TOTAL: &str = "collected 3 items\n    def test_total():\n>       assert total([1, 2]) == 3\n\
    E       assert 4 == 3\n\ntests/test_cart.py:9: AssertionError\n\
    FAILED tests/test_cart.py::test_total - assert 4 == 3\n=== 1 failed, 2 passed in 0.02s ===\n";

fn are_alike(passing: &str, one: &str, other: &str) -> bool {
    let mut baseline = Baseline::default();
    baseline.add(passing);
    let (one, other) = (Symptoms::of(one, &baseline), Symptoms::of(other, &baseline));
    assert_eq!(one.resemble(&other), other.resemble(&one));
    one.resemble(&other)
}

#[test]
fn paths_times_addresses_and_wording_may_drift() {
    for (one, other) in [
        ("", ""),
        (
            "FAIL: 149 of 150 handlers ran",
            "FAIL: 12 of 150 handlers ran",
        ),
        ("FAIL: expected 4, got 3", "FAIL: the sum is wrong"),
        (
            "AssertionError: 3 != 4",
            "AssertionError: expected 4 but got 3",
        ),
        (
            "12:00:01 panic: session expired early at /src/a/auth.go:10 (0xc000123)",
            "09:41:33 panic: the session has expired too early at /src/b/login.go:99 (0xdeadbeef)",
        ),
        (
            "TypeError: Cannot read property 'name' of undefined\n    at render (/a/x.js:1:2)",
            "TypeError: Cannot read properties of undefined (reading 'name')\n    at show (/b/y.js:3:4)",
        ),
        ("src/a.c:3: BUG here", "lib/b.c:70: BUG here"),
        ("total 41", "total 7"),
        (
            "Error: session expired early",
            "SessionError: the session expired early",
        ),
        (
            "Segmentation fault (core dumped)",
            "sh: 1: 412 Segmentation fault",
        ),
        (
            "ImportError: cannot import name 'total'",
            "ImportError: cannot import name 'total' from 'cart'",
        ),
    ] {
        assert!(are_alike("ok", one, other), "{one} | {other}");
    }
}

#[test]
fn an_unrelated_breakage_is_a_different_fault() {
    for (one, other) in [
        ("FAIL: total is 41, not 42", "SyntaxError: invalid syntax"),
        (
            "FAIL: expected 4, got 3",
            "a.c:3:1: error: expected ';' before '}' token\nmake: *** [a] Error 1",
        ),
        (
            "",
            "Traceback (most recent call last):\nNameError: name 'confg' is not defined",
        ),
        ("", "sh: 1: ./build: not found"),
        (
            "    assert total(cart) == 3\nAssertionError",
            "    assert total(cart) == 3\nNameError: name 'confg' is not defined",
        ),
        (
            "E  assert 4 == 3\na.py:9: AssertionError\nFAILED a.py::test_total",
            "E  KeyError: 'currency'\nFAILED a.py::test_total",
        ),
        (
            "AssertionError: 3 != 4",
            "ZeroDivisionError: division by zero",
        ),
        (
            "FAIL: session expired early",
            "FAIL: database refused the connection",
        ),
        (
            "ModuleNotFoundError: No module named 'cart'",
            "SyntaxError: unexpected indent",
        ),
        (
            "test tests::total ... FAILED\nassertion `left == right` failed\nerror: test failed",
            "error[E0425]: cannot find value `x` in this scope\nerror: could not compile `cart`",
        ),
    ] {
        assert!(!are_alike("ok", one, other), "{one} | {other}");
    }
}

#[test]
fn the_same_test_failing_is_the_same_fault_and_another_test_is_not() {
    let moved = PYTEST_TOTAL
        .replace("tests/test_cart.py", "test/cart.py")
        .replace("4 == 3", "None == 3");
    assert!(are_alike(PYTEST_PASSING, PYTEST_TOTAL, &moved));
    let another = PYTEST_TOTAL.replace("total", "discount");
    assert!(!are_alike(PYTEST_PASSING, PYTEST_TOTAL, &another));
    assert!(are_alike(
        PYTEST_PASSING,
        PYTEST_TOTAL,
        &format!("{another}{PYTEST_TOTAL}")
    ));

    for runner in [
        "test cart::NAME ... FAILED",
        "--- FAIL: NAME (0.00s)",
        "not ok 3 - NAME\n  failureType: 'testCodeFailure'\n  error: 'values differ'\n  code: 'ERR_ASSERTION'",
        "  1) NAME",
        "● NAME",
        "   FAIL  \"(compat) NAME\"\n    Expected values to be strictly equal:  (is)",
        " FAIL  src/cart.test.ts > cart > NAME",
        "CartTest > NAME() FAILED",
        "rspec ./spec/cart_spec.rb:3 # Cart NAME",
        "  3 - NAME (Failed)",
        "✖ NAME (1.2ms)",
        "FAIL: test_NAME (cart.Tests)",
    ] {
        let (total, discount) = (
            runner.replace("NAME", "total"),
            runner.replace("NAME", "discount"),
        );
        assert!(are_alike("", &total, &total.replace('3', "7")), "{runner}");
        assert!(!are_alike("", &total, &discount), "{runner}");
    }
}

#[test]
fn long_reports_of_an_unknown_runner_need_more_than_a_few_words_in_common() {
    let one = "bad case: compat keeps object keys when truthy\nbad case: compat handles arrays of objects";
    let other = "bad case: numbers are joined variadic\nbad case: zero literals ignored during concatenation";
    assert!(!are_alike("", one, other));
}

#[test]
fn a_renamed_test_is_still_the_same_fault() {
    let (old, new) = (
        "not ok 1 - adds up the cart",
        "not ok 4 - cart: adds up every item",
    );
    assert!(are_alike("", old, new));
}

#[test]
fn noise_that_passing_runs_also_print_is_no_likeness() {
    let noise = "warning: deprecated error handler in config loader\n";
    let (one, other) = (
        format!("{noise}FAIL: stale cache"),
        format!("{noise}FAIL: bad checksum"),
    );
    assert!(!are_alike(noise, &one, &other));
}

#[test]
fn the_headline_is_the_message_and_not_its_surroundings() {
    let headline = |output| Baseline::default().headline(output);
    let node = "  throw new AssertionError(obj);\n  ^\nAssertionError [ERR_ASSERTION]: 4 == 3\n    at x (a.js:1:1)";
    assert_eq!(
        headline(node),
        Some("AssertionError [ERR_ASSERTION]: 4 == 3")
    );
    assert_eq!(
        headline(PYTEST_TOTAL),
        Some("FAILED tests/test_cart.py::test_total - assert 4 == 3")
    );
    let cargo =
        "test total ... FAILED\n\nfailures:\n    total\nerror: test failed, to rerun pass `--lib`";
    assert_eq!(headline(cargo), Some("test total ... FAILED"));
    assert_eq!(headline(""), None);
    let traceback = |last| {
        format!("Traceback (most recent call last):\n  File \"a.py\", line 1\n    fail()\n{last}\n")
    };
    let chained = "During handling of the above exception, another exception occurred:\n";
    for (output, told) in [
        (traceback("StopIteration"), "StopIteration"),
        (
            "E    assert not aborted\nFAILED a.py::test_a - assert no...".to_owned(),
            "assert not aborted",
        ),
        (
            "./a.go:7:4: f.Old undefined\nFAIL\tshop [build failed]\nFAIL".to_owned(),
            "./a.go:7:4: f.Old undefined",
        ),
        (
            format!(
                "ERROR: test_a (T)\n{}",
                traceback("socket.timeout: timed out")
            ),
            "socket.timeout: timed out",
        ),
        (
            traceback("KeyError: 1") + chained + &traceback("shop.Closed: late"),
            "shop.Closed: late",
        ),
        (
            format!("thread 'total' panicked at a.rs:1:1:\nno total\n{cargo}"),
            "no total",
        ),
        (
            "--- FAIL: TestA (0.00s)\n    a_test.go:9: got 3\nFAIL\n".to_owned(),
            "a_test.go:9: got 3",
        ),
    ] {
        assert_eq!(Baseline::default().headline(&output), Some(told));
    }
}

#[test]
fn within_one_commit_only_the_very_same_failure_matches() {
    let of = |output: &str| Symptoms::of(output, &Baseline::default());
    let unbuilt = |file| {
        of(&format!(
            "./{file}:7:4: f.Allowlist undefined\nFAIL shop [build failed]"
        ))
    };
    assert!(!unbuilt("a_test.go").match_exactly(&unbuilt("a.go")));
    let answers = "ERROR: test_answers (Worker)\nTimeoutError: no answer from the worker\n";
    let more = format!("{answers}FAIL: test_banner (Worker)\nAssertionError: wrong banner\n");
    assert!(of(answers).match_exactly(&of(&more)) && of(&more).match_exactly(&of(answers)));
    for other in [
        answers.replace("Timeout", "ConnectionRefused"),
        answers.replace("no answer", "lock held too long"),
        format!("NameError: name 'RLock' is not defined\n{answers}"),
    ] {
        let is_same = of(answers).match_exactly(&of(&other.replace(" from the worker", "")));
        assert!(!is_same, "{other}");
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_output_resembles_itself(
        output in "((not ok |FAILED |test |● |1\\) |Error: )?[ -~é파]{0,30}( \\.\\.\\. FAILED)?\n){0,5}",
    ) {
        prop_assert!(are_alike("", &output, &output));
    }
}
