use super::{NameKind::*, paraphrase::is_plausible_paraphrase, *};

/// Asserts `expected` for each `name = label | label` line. A name in quotes is a quoted name.
fn assert_matches(kind: NameKind, expected: NameMatch, context: &str, table: &str) {
    let mut mismatches = Vec::new();
    for (name, labels) in table.lines().filter_map(|line| line.trim().split_once(" = ")) {
        let query = NameQuery::for_control(name.trim_matches('"'), name.starts_with('"'));
        for label in labels.split(" | ") {
            let actual = query.compare(label, kind, || words::extract_terms(context));
            mismatches
                .extend((actual != expected).then(|| format!("{name} / {label}: {actual:?}")));
        }
    }
    assert!(mismatches.is_empty(), "expected {expected:?}: {mismatches:#?}");
}

#[test]
fn accepts_commands_whose_extra_words_keep_the_meaning() {
    let table = r#"
        Save = Save changes | Save and continue | Save (Ctrl+S) | SAVE NOW
        Sign in = Log in | SignIn | Sign in to your account | Login or register | Signup / Login
        Cart = View cart | Cart (2) | Cart 2 | Bag, 1 item | My cart - $30.00
        Pay = Pay $49.00 | Pay 49,00 EUR | Pay now
        checkout = Continue to checkout | Proceed to checkout
        Continue = Continue to payment
        Products = All products | Browse products | Product
        "Delete" = Yes, delete it | Delete (3) | Delete 3 items
        Delete = Remove
        Yes = Yes, I'm sure | Yes, delete
        Cancel = No, cancel
        Send = Send message
        Sign up = Don't have an account? Sign up | Sign up (no card needed)
        Help = Help & Support
        "Logo is blurry" = Logo is blurry #3
        Create = Create project"#;
    assert_matches(Command, NameMatch::Compatible, "New project", table);
}

#[test]
fn rejects_commands_that_negate_widen_or_name_another_object() {
    let table = r#"
        Save = Don't save | Do not save | Never save | Save all | Save as… | Save as template
        Save = Saved | Save and add another | Save and continue editing | Exit without saving
        "Delete" = Delete account | Delete permanently | Deleted | Remove | Delete (all) | Undo delete
        Approve = Approve all | Approved | Approve and merge | Auto-approve
        Cancel = Cancel subscription
        Close = Close account
        Continue = Continue shopping | Continue as guest
        Sign in = Sign in with Google
        Projects = Delete project | Add project | Old projects | Projects archive
        Invoice 10 = Invoice 10-B | Invoice 10 (copy) | Re: Invoice 10
        alice = alice/website"#;
    assert_matches(Command, NameMatch::NearMiss, "New project", table);
}

#[test]
fn compares_fields() {
    let compatible = r#"
        Name = Full name | Your name * | Project name | Name (required) | What is your name?
        "Username" = Username or Email Address | Username (no spaces)
        "Price" = Price (excl tax) | Price in EUR
        Notes = Delivery notes
        Country = Country/Region
        Address = Address line 1 | Street address
        Search = Search mailbox"#;
    assert_matches(Field, NameMatch::Compatible, "New project", compatible);
    let near_misses = r#"
        Email = Confirm email | Backup email | Manager's email | Email subject | Email (again)
        Name = Middle name | Company name | Name of the school
        "Title" = Job title
        Password = Password confirmation | Old password
        Address = Address line 2"#;
    assert_matches(Field, NameMatch::NearMiss, "New project", near_misses);
}

#[test]
fn compares_checkboxes_and_options() {
    let compatible = r#"
        "I agree" = I agree to the terms and conditions
        terms = I have read all the terms of service
        Newsletter = Subscribe to the newsletter | Send me the newsletter (no spam)
        "Remember me" = Remember me on this device"#;
    assert_matches(Toggle, NameMatch::Compatible, "", compatible);
    let near_misses = r#"
        "Send me newsletters" = Do not send me newsletters | Never send me newsletters
        Newsletter = Unsubscribe from the newsletter | Opt out of the newsletter
        Select = Select all
        Sudan = South Sudan
        "Buy milk" = Buy milk and eggs"#;
    assert_matches(Toggle, NameMatch::NearMiss, "", near_misses);
    let compatible = "Paris = Paris, France | Paris (CDG)\nCDG = Paris (CDG)\nLarge = Large $5";
    assert_matches(Option, NameMatch::Compatible, "", compatible);
    let near_misses =
        "Sudan = South Sudan\nGuinea = Guinea-Bissau\nC = C++\nActive = Not active\n2 = 2.5";
    assert_matches(Option, NameMatch::NearMiss, "", near_misses);
    assert!(matches_option("2", "2 adults", ["Choose…", "1 adult", "2 adults"]));
    assert!(!matches_option("Express", "Express plus", ["Standard", "Express plus"]));
}

#[test]
fn high_risk_action_requires_full_record_name() {
    let compare = |name: &str, label: &str| {
        NameQuery::for_value(name, false, true).compare(label, Record, Vec::new)
    };
    for (name, label) in [("Ann", "Ann (admin)"), ("Ann", "Ann – ann@local.test"), ("mugs", "Mug")]
    {
        assert_eq!(compare(name, label), NameMatch::Compatible, "{label}");
    }
    let near_misses = [
        ("Acme", "Acme Holdings"),
        ("Adam", "Adams"),
        ("INV-77", "INV-77-B"),
        ("Dune", "Dune: Part Two"),
        ("Report", "Report (2)"),
        ("Plan", "Plan A"),
        ("invoice 1042", "Replaces invoice 1042"),
    ];
    for (name, label) in near_misses {
        assert_eq!(compare(name, label), NameMatch::NearMiss, "{label}");
    }
}

#[test]
fn paraphrase_keeps_the_action_and_its_scope() {
    let plausible = [
        ("night theme", "Dark mode"),
        ("Active filter", "Active"),
        ("download the list as a spreadsheet", "Export CSV"),
        ("recover lost credentials", "Forgot password?"),
    ];
    for (name, label) in plausible {
        assert!(is_plausible_paraphrase(name, label), "{name} / {label}");
    }
    let implausible = [
        ("Add flow", "Flows"),
        ("Add flow", "Import flow"),
        ("Save", "Don't save"),
        ("Save", "Discard"),
        ("Approve", "Accept all"),
        ("Approve all", "Approve"),
        ("Approve", "Reject"),
        ("Confirm email", "Email"),
        ("Arrival", "Departure"),
        ("Publish", "Unpublish"),
        ("Export CSV", "Export PDF"),
        ("Export CSV", "Export"),
    ];
    for (name, label) in implausible {
        assert!(!is_plausible_paraphrase(name, label), "{name} / {label}");
    }
}
