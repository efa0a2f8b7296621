//! The AST of the step language. The parser sees only text; the agent resolves it on the page.

use std::time::Duration;

use super::task_verb::TaskVerb;
use crate::trace::{ClickKind, ComparisonOperator};

/// One sentence of a scenario, with the `Label: value` lines under it.
#[derive(Debug, Clone, PartialEq)]
pub struct Sentence {
    /// The source text, without numbering and bullets.
    pub text: String,
    /// Byte range in the text that was parsed.
    pub span: std::ops::Range<usize>,
    pub clauses: Vec<Clause>,
}

/// One step of a sentence. Its `text` is kept because a split can be wrong: where the page has
/// a "Save and continue editing" button, the agent joins the two clauses again.
#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    pub text: String,
    pub statement: Statement,
    /// "if it appears", "if present", "if needed": a missing target does not fail the step.
    pub optional: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Statement {
    Do(Instruction),
    Verify(Condition),
    /// `Wait until ...`: like `Verify`, with a longer timeout.
    WaitUntil(Condition),
    Ask(Question),
    Forbid(Prohibition),
    /// Text that requests no action or assertion.
    Comment,
    /// Fails its goal. The text says what to write instead.
    NotUnderstood(String),
}

/// A prohibition among the steps. It holds text, because secrets are substituted after parsing.
#[derive(Debug, Clone, PartialEq)]
pub struct Prohibition {
    /// Identifies the guardrail in denials and reports: `Do not click Submit`. No rule comes from it.
    pub label: String,
    /// What is forbidden, in the step's words: `clicking Submit`.
    pub words: String,
    pub kind: ProhibitionKind,
}

/// The grammatical role of a prohibition's `words`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProhibitionKind {
    /// `Read only`
    Sentence,
    /// `clicking Submit` in `without clicking Submit`
    VerbPhrase,
    /// `the Pay button` in `Stop before the Pay button`
    Control,
    /// `the payment page` in `Stop before the payment page`
    Page,
}

/// Values may contain `{{name}}`, which the agent replaces with a stored value or a unique token.
#[derive(Debug, Clone, PartialEq)]
pub enum Instruction {
    /// A URL or a path; `None` is the scenario's own ("Open the app").
    Open(Option<String>),
    /// `Go to checkout`, `Open the Users page`, `Open the "Lunch" email`.
    GoTo(Target),
    Back,
    Forward,
    Reload,
    Click(Target, ClickKind),
    Hover(Target),
    /// Without a target, fills the last located or focused field, or else the best match.
    Fill {
        target: Option<Target>,
        value: InputValue,
    },
    Clear(Target),
    /// Any kind of field, by label. With no `fields`, from the scenario's `data` and `secrets`.
    FillForm {
        form: Option<Target>,
        fields: Vec<(String, String)>,
    },
    /// `Select "Spain" from Country`. With no `from`, the options may also be rows or checkboxes.
    Select {
        options: Vec<Target>,
        from: Option<Target>,
    },
    SetChecked {
        target: Target,
        checked: bool,
    },
    /// A key or chord in Playwright's spelling: `Enter`, `Control+Shift+K`, `ArrowDown`.
    Press {
        key: String,
        on: Option<Target>,
    },
    /// `Wait`, `Wait for the page to load`, `Wait 2 seconds`.
    Wait(Option<Duration>),
    /// `Search for "mug"`, `Look for monitors under 350 EUR`: use the page's search.
    Search {
        query: Target,
        field: Option<Target>,
    },
    /// `Locate the "Username" field`, `Find the email "Invoice 1042"`: what "it" means next.
    Locate(Target),
    /// Missing parts come from `data` and `secrets`.
    SignIn {
        user: Option<String>,
        password: Option<String>,
    },
    SignOut,
    /// Submits the named form, or the one that was last filled.
    Submit(Option<Target>),
    Upload {
        files: Vec<String>,
        to: Option<Target>,
    },
    Drag {
        source: Target,
        to: Target,
    },
    ScrollTo(Target),
    /// To the end of the page, or with `false` its top.
    ScrollPage {
        down: bool,
    },
    /// `Remember the order number as "order"`. With no `as`, the name is the target's words.
    Remember {
        target: Target,
        name: String,
    },
    /// Answers the dialog, native or rendered by the page, that the previous step opens.
    AnswerDialog {
        accept: bool,
        reply: Option<String>,
    },
    SwitchTab(TabSelector),
    CloseTab,
    /// A high-level operation in the app's own terms, which may take several actions.
    Task(Task),
}

#[derive(Debug, Clone, PartialEq)]
pub enum InputValue {
    Literal(String),
    /// `Enter the password`, `Type a valid email`: from `data` or `secrets`, by these words.
    Data(String),
    /// Unquoted words that may be a literal or a key: `Type the order number into Search`. They
    /// are looked up in remembered values and `data` first, and otherwise typed literally.
    Ambiguous(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum TabSelector {
    Newest,
    First,
    Previous,
    Titled(String),
}

/// A high-level operation: `Add the cheapest one to the cart`, `Delete user117`,
/// `Mark "Buy milk" as done`. It must represent every word of its clause.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub verb: TaskVerb,
    /// `Add "A", "B" and "C"` has three.
    pub objects: Vec<Target>,
    pub details: Vec<TaskComplement>,
}

/// A complement of a task: `to` + `the cart`; `called` + `notes`; `as` + `done`;
/// `to read` + `"Call dad"`. `Make alice a staff member` has an empty `preposition`.
#[derive(Debug, Clone, PartialEq)]
pub struct TaskComplement {
    pub preposition: String,
    pub target: Target,
}

/// A noun phrase that identifies an element on the page.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Target {
    /// The whole phrase without its leading article. A control with exactly this name takes priority
    /// over the fields below, so `Click Sign in to continue` and `Click Last name` need no quotes.
    pub phrase: String,
    /// Its name: the quoted text, or what is left of the phrase without all the parts below.
    pub name: String,
    pub quoted: bool,
    /// Unquoted words beside a quoted name that are no `kind`: `email` in `the email "Invoice"`.
    pub noun: String,
    pub kind: Option<ElementKind>,
    /// `it`, `that`, `her`, `them`, `the cheapest one`, `that field`: what an earlier step found.
    pub is_back_reference: bool,
    /// `in the row of invoice 1042`, `next to Alice`, `for Moby Dick`, `in the Billing section`.
    pub within: Option<Box<Target>>,
    pub selector: Option<Selector>,
    pub limits: Vec<NumericLimit>,
    /// `three copies of Dracula`
    pub quantity: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ElementKind {
    Button,
    Link,
    Field,
    Checkbox,
    Radio,
    Dropdown,
    Option,
    Tab,
    Menu,
    MenuItem,
    Icon,
    Image,
    Slider,
    Heading,
    /// text, label
    Text,
    /// message, toast, alert, notification, banner
    Message,
    /// row, item, card, entry, line, result, record
    Row,
    Column,
    /// table, list, grid
    List,
    /// section, panel, area, sidebar, header, footer, navigation
    Section,
    Form,
    /// dialog, modal, pop-up
    Dialog,
    /// page, screen, view
    Page,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Selector {
    /// From 0; -1 is the last.
    Position(i32),
    /// `the cheapest` is `Min("price")`, `the oldest` `Min("date")`, `the shortest`
    /// `Min("duration")`, `with the lowest stock` `Min("stock")`.
    Min(String),
    Max(String),
    /// `all the newsletters`, `every row`
    All,
    /// `any product`
    Any,
}

/// `under 350 EUR`, `with more than 4 stars`, `stock below 5`
#[derive(Debug, Clone, PartialEq)]
pub struct NumericLimit {
    /// `price`, `stock`, or empty if only `unit` identifies the measure.
    pub measure: String,
    pub compare: ComparisonOperator,
    pub amount: f64,
    /// As typed: `EUR`, `$`, `stars`, or empty.
    pub unit: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    pub predicate: Predicate,
    pub negated: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Predicate {
    /// `"Welcome" is visible`, `I see the Save button`, `"Mug" is in the cart` (as `within`).
    Visible(Target),
    /// Negated, `"Error" never appears`: at no time in the goal.
    EverVisible(Target),
    /// Negated, `No JavaScript errors`; with `console`, `No console errors`.
    ScriptError {
        console: bool,
    },
    /// `The total is 299 EUR`; not `exact`: `The cart contains "Mug"`, `The alert says "Saved"`.
    HasText {
        subject: Target,
        value: String,
        exact: bool,
    },
    /// `The total is under 300 EUR`
    Amount {
        subject: Target,
        limit: NumericLimit,
    },
    HasState(Target, ControlState),
    /// `There are 3 rows`, `The cart has at least 2 items` (as `within`).
    Count {
        subject: Target,
        compare: ComparisonOperator,
        count: usize,
    },
    Url {
        text: String,
        exact: bool,
    },
    Title {
        text: String,
        exact: bool,
    },
    /// `An error is shown`, `A success message appears`, `The error "Wrong password" is shown`.
    Message {
        severity: Option<MessageSeverity>,
        text: Option<String>,
    },
    SignedIn,
    /// `I am on the checkout page`, `The Settings page opens`
    OnPage(Target),
    /// `report.csv is downloaded`, `A file is downloaded`
    Downloaded(Option<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ControlState {
    /// checked, ticked, selected, on, done
    Checked,
    Enabled,
    Focused,
    Editable,
    /// Of a field, a form or a list.
    Empty,
    /// Of a field or a whole form.
    Filled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MessageSeverity {
    Error,
    Success,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    pub text: String,
    pub kind: QuestionKind,
}

#[derive(Debug, Clone, PartialEq)]
pub enum QuestionKind {
    /// `Which product is in the cart?` (`within` the cart), `which product you chose`.
    Which(Target),
    /// `What is the cart's total?` (total, `within` cart); `its price` and `How much does it cost?`
    /// (price, `within` a target that refers back).
    ValueOf(Target),
    HowMany(Target),
    /// `Was the form filled?`, `whether an error appeared`
    Whether(Condition),
    /// An open-ended question, which requires a chat model.
    Open,
}
