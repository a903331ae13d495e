use cosym_core::suggest::*;

#[test]
fn offers_the_nearest_name_or_else_the_choices() {
    let known = ["inputs", "output"];
    insta::assert_snapshot!(unknown("key", "ouptut", known), @"unknown key `ouptut`; did you mean `output`?");
    insta::assert_snapshot!(unknown("key", "colour", known), @"unknown key `colour`; the choices are `inputs`, `output`");
}
