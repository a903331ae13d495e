use cosym_core::source::*;

#[test]
fn an_error_shows_the_line_and_a_caret() {
    let source = Source::new("a.txt", "\u{feff}first\r\nsecond wörd\r\n");
    insta::assert_snapshot!(source.error(14..19, "a bad word"));
}

#[test]
fn a_no_break_space_is_pointed_out() {
    let source = Source::new("a.txt", "a\u{a0}b\nc d");
    let says_so = |line| source.error_on_line(line, "bad").to_string().contains("no-break");
    assert_eq!([1, 2].map(says_so), [true, false]);
}

#[test]
fn a_place_past_the_end_is_no_panic() {
    for text in ["", "one\n", "é"] {
        let message = Source::new("a.txt", text).error(99..100, "cut short").to_string();
        assert!(message.contains("cut short") && message.contains("a.txt"), "{message}");
    }
}
