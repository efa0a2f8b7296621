use proptest::{prelude::*, test_runner::RngSeed};

use super::{
    super::language::{InputValue, Instruction},
    *,
};

/// Returns each secret's label, variable, value and whether the variable name is generated.
fn list_secrets(scenario: &Scenario) -> Vec<(&str, &str, &str, bool)> {
    scenario
        .secrets
        .iter()
        .map(|secret| (&*secret.label, &*secret.variable, &*secret.value, secret.inline))
        .collect()
}

#[test]
fn uses_declared_or_generated_secret_variable() {
    let scenario = load_with_environment(
        "secrets:\n  Password: ${PW:-one}\n  API key: two\n  Other: ${PW:-three}\n\
         headers:\n  Authorization: Bearer ${T}\ndata:\n  Passwort: four\n  Password hint: five",
        &[("T", "six")],
    );
    assert_eq!(
        list_secrets(&scenario),
        [
            ("Password", "PW", "one", false),
            ("API key", "QA_SHOP_API_KEY", "two", true),
            ("Other", "QA_SHOP_PW", "three", true),
            ("", "T", "six", false),
            ("", "QA_SHOP_AUTHORIZATION", "Bearer six", true),
            ("Passwort", "QA_SHOP_PASSWORT", "four", true),
        ]
    );
    assert_eq!(scenario.data, [("Password hint".into(), "five".into())]);
}

#[test]
fn passwords_in_sentences_are_secrets() {
    for steps in [
        "Sign in as bob with password Blue-77",
        "Type \"Blue-77\" into the Password field",
        "Enter Blue-77 in Contraseña",
        "Locate the \"Password\" field. Enter \"Blue-77\". Locate \"City\". Enter \"Oslo\".",
        "Fill in the form:\n  Name: Bob\n  Confirm password: Blue-77",
        "Create a user called bob with password Blue-77",
        "Create a user called bob with the password \"Blue-77\"",
        "Change the password to \"Blue-77\"",
        "The password is Blue-77",
        "Choose the password \"Blue-77\"",
        "Set the password to Blue-77",
    ] {
        let scenario = load_scenario(&format!("setup: |\n  {steps}"));
        assert_eq!(list_secrets(&scenario), [("", "QA_SHOP_PASSWORD", "Blue-77", true)], "{steps}");
    }
}

#[test]
fn ignores_password_mentions_without_value() {
    for steps in [
        "Enter the password",
        "Request a password reset",
        "Reset the password for bob",
        "Type the new password into Password",
        "Click \"Forgot password\". Type \"bob\" into Email",
        "Type \"my cat\" into Password hint",
        "Verify that \"Wrong password given\" is shown",
    ] {
        assert_eq!(list_secrets(&load_scenario(&format!("setup: |\n  {steps}"))), [], "{steps}");
    }
}

#[test]
fn a_variable_that_is_typed_as_a_password_is_secret_everywhere() {
    let scenario = load_with_environment(
        "setup: Type ${X} into Notes\ngoals:\n- do: Sign in as ${WHO} with password ${X}",
        &[("X", "a. b"), ("WHO", "bob")],
    );
    assert_eq!(list_secrets(&scenario), [("", "X", "a. b", false)]);
    assert_eq!(scenario.setup[0].text, "Type ${X} into Notes");
    assert_eq!(scenario.goals[0].steps[0].text, "Sign in as bob with password ${X}");
}

#[test]
fn removes_credentials_from_url() {
    let scenario =
        from_url("https://bob:p%40ss@app.test/a".parse().unwrap(), &Overrides::default());
    assert_eq!(scenario.url.as_str(), "https://app.test/a");
    assert_eq!(list_secrets(&scenario), [("", "QA_BASIC_AUTH_PASSWORD", "p@ss", true)]);
    assert_eq!(scenario.access.basic_auth.unwrap().0, "bob");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn preserves_secret_value_through_parsing(value in r#"([ -~\n“”é]|\. | and |zq0x|\$\{PW\}){1,12}"#) {
        let text = "setup: |\n  Type \"${PW}\" into Notes\n  Type ${PW} into Notes\n  Sign in as bob with password ${PW}";
        let scenario = load_with_environment(text, &[("PW", &value)]);
        let typed: Vec<_> = collect_statements(&scenario.setup).into_iter().map(|statement| match statement {
            Statement::Do(Instruction::Fill { value: InputValue::Literal(value), .. }) => Some(value),
            Statement::Do(Instruction::SignIn { password, .. }) => password,
            _ => None,
        }).collect();
        prop_assert_eq!(typed, vec![Some(value.clone()); 3]);
        prop_assert_eq!(&scenario.setup[0].clauses[0].text, "Type \"${PW}\" into Notes");
        prop_assert_eq!(list_secrets(&scenario), [("", "PW", &*value, false)]);
    }
}

#[test]
fn keeps_tokens_card_data_and_codes_as_secrets() {
    for (steps, expected, is_unconfined) in [
        ("Log in with the token s3cr3t-77", "s3cr3t-77", false),
        ("Connect using the API key \"sk_test_77\"", "sk_test_77", false),
        ("Go to /preview?token=abc123xyz.", "abc123xyz", true),
        ("Type 4242 4242 4242 4242 into Number", "4242 4242 4242 4242", true),
        ("Type 737 into CVV", "737", true),
        ("Pay with CVC 737", "737", true),
        ("Fill in the form:\n  Name on card: Ann\n  Verification code: 918273", "918273", true),
    ] {
        let scenario = load_scenario(&format!("setup: |\n  {steps}"));
        let values: Vec<_> = scenario.secrets.iter().map(|secret| &secret.value).collect();
        assert_eq!(values, [expected], "{steps}");
        assert_eq!(!scenario.unconfined_secrets.is_empty(), is_unconfined, "{steps}");
    }
    for steps in
        ["Type 1234 into Card number", "Open order 4000123412341235", "Type 10115 into Postal code"]
    {
        assert_eq!(list_secrets(&load_scenario(&format!("setup: {steps}"))), [], "{steps}");
    }
}
