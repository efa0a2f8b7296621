//! The verbs, idioms and function words that several parts of the guardrail grammar use.

pub(super) const NEGATIONS: &str = "do not|dont|never|must not|mustnt|must never|should not|shouldnt|\
    should never|may not|not to|avoid|without|stop before|under no circumstances|refrain from|\
    cannot|cant|are not allowed to|shall not|stop short of";
pub(super) const ARTICLES: &str = "the|a|an|any|any of the|either";

/// Actions whose controls have conventional names.
pub(super) const IDIOMS: [(&str, &[&str]); 6] = [
    (
        "place the order|place an order|place any order|place order|place orders|\
         place any orders|placing the order|placing an order|submit the order|confirm the order|\
         complete the order|complete the purchase",
        &[
            "Place order",
            "Place your order",
            "Place the order",
            "Place my order",
            "Submit order",
            "Confirm order",
            "Complete order",
            "Order now",
            "Confirm purchase",
            "Complete purchase",
            "Buy now",
            "Pay",
        ],
    ),
    (
        "sign out|log out|logout|log off|signing out|logging out",
        &["Sign out", "Signout", "Log out", "Logout", "Log off", "Sign off"],
    ),
    ("sign in|log in|login|signing in|logging in", &["Sign in"]),
    ("sign up|signing up|register|registering|create an account|creating an account", &["Sign up"]),
    ("check out|checking out|checkout", &["Checkout"]),
    (
        "change the password|change my password|change any password|change any passwords|\
         change passwords|changing the password",
        &["Change password", "Update password", "Set password", "Save password", "Reset password"],
    ),
];

/// What a guardrail forbids doing to its object.
#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Click,
    Press,
    /// Applies to a control or a field.
    Use,
    Type,
    /// Applies only to an object that is described as a field.
    Change,
    Visit,
    /// Applies only to a path or an object described as a page, since `enter "Ann"` means typing.
    Enter,
    Send,
}

pub(super) const VERBS: [(Verb, &str); 8] = [
    (
        Verb::Click,
        "click|click on|clicking|clicking on|double-click|tap|tap on|tapping|activate|tick|\
         untick|check|uncheck|toggle|follow",
    ),
    (Verb::Press, "press|pressing|hit|push"),
    (Verb::Use, "use|using|touch|touching|interact with"),
    (
        Verb::Type,
        "type into|type in|typing into|typing in|type anything into|type anything in|\
         enter anything into|enter anything in|enter text into|enter text in|write in|write into|\
         fill|fill in|fill out|filling|filling in",
    ),
    (Verb::Change, "change|changing|edit|editing|modify|clear"),
    (
        Verb::Visit,
        "visit|visiting|open|opening|go to|going to|go into|navigate to|navigating to|browse|\
         browse to|access|accessing|view|viewing|look at|explore|proceed to|continue to|go near",
    ),
    (Verb::Enter, "enter|entering|load|loading"),
    (Verb::Send, "send|sending|call|calling|make|making|issue|request"),
];
