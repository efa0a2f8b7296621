//! Word classes that several parsers share.

use super::syntax::ElementKind;
use crate::text::token_slice::TokenSlice;

/// Instruction verbs, which begin a step at any position.
pub const STEP_VERBS: &str = "click|double-click|double click|doubleclick|right-click|right click|\
    left-click|left click|tap|double-tap|press|hit|push|hover|mouse over|mouseover|focus|type|\
    enter|input|key in|fill|fill-in|write|paste|provide|populate|set|clear|select|choose|pick|\
    check|uncheck|tick|untick|deselect|unselect|toggle|open|go|navigate|visit|browse|launch|\
    return|reload|refresh|wait|pause|sleep|search|look|locate|find|log in|log into|log on|login|\
    log-in|logon|sign in|sign into|sign-in|signin|log out|log off|logout|sign out|sign off|\
    submit|upload|attach|drag|scroll|remember|switch|close|accept|dismiss|verify|assert|ensure|\
    expect|validate|confirm|make sure|observe|see|tell|let me know|proceed|head|turn|note down|\
    note the|take";

/// Verbs of tasks that are seldom nouns.
const TASK_VERBS: &str = "add|create|delete|remove|edit|update|change|modify|rename|make|mark|put|\
    place|move|buy|pay|register|sign up|signup|save|send|cancel|approve|reject|decline|deny|\
    publish|unpublish|assign|unassign|invite|enable|disable|activate|deactivate|restock|commit|\
    complete|finish|apply|reset|restore|duplicate|download|export|import|subscribe|unsubscribe|\
    follow|unfollow|join|leave|expand|collapse|sort|increase|decrease|reduce|raise|reopen|\
    resolve|merge|empty|discard|erase|undo|redo|retry|reply|continue|reserve|give|grant|revoke|\
    hide|show|unlock|unblock|unpin|unstar|unmark|generate|install|uninstall|configure|connect|\
    disconnect|compose|replace|insert|redeem|renew|withdraw|resend|reorder|re-enter|retype|agree|\
    use|get|read|try|keep|specify|adjust|convert|calculate|compare|checkout|do|don't|never|avoid|\
    stop";

/// Verbs that also name fields and things, as in `with password x and email y`.
const NOUN_VERBS: &str = "order|book|tag|label|name|email|mail|message|comment|post|file|filter|\
    flag|star|pin|like|rate|review|share|archive|forward|block|lock|copy|clone|fork|schedule|\
    start|end|play|print|purchase|request|transfer|deposit|ship|refund|view|access|load|vote|\
    upvote|downvote|watch|bookmark|favorite|favourite|group|link|list|log|record|report|store|\
    note|capture|answer|ask|call|contact|draft|draw|run|test|sign|slide|swipe|zoom|resize|\
    preview|issue|mute|ban|suspend|sync|trash|land|count|inspect|explore";

pub const DETERMINERS: &str = "the|a|an|all|every|each|any|my|your|our|its|their|this|that|these|\
    those|another|both|it|them|her|him|me|one|two|three|four|five";

pub const PREPOSITIONS: &str = "in|into|inside|within|on|onto|at|to|from|for|of|with|without|by|\
    as|under|over|above|below|near|beside|next to|about|via|using|through|between|than";

const FUNCTION_WORDS: &str = "and|or|but|nor|if|when|while|once|after|before|until|unless|because|\
    since|so|then|also|only|just|not|no|now|here|there|what|which|who|whose|why|how|where|\
    whether|i|you|we|he|she|they|maybe|perhaps|except|sometimes|otherwise|else|can|could|would|\
    may|might|did|does|am|especially|plus|even|somehow|anyway|however|therefore|perhaps|among|\
    around|behind|across|despite|whatever|nor|neither|either|than";

/// The verbs that make a clause declarative.
pub const AUXILIARIES: &str = "is|are|was|were|isn't|aren't|wasn't|weren't|should|shouldn't|must|\
    mustn't|shall|will|won't|has|have|hasn't|haven't|does|doesn't|cannot|can't";

pub const STATIVE_VERBS: &str = "appears|disappears|contains|includes|shows|displays|says|reads|\
    equals|exists|opens|closes|loads|remains|stays|becomes|lists|vanishes|mentions|matches";

pub const SUBJECTS: &str = "i|we|you|the user|user|a user|the tester|tester|the customer|\
     the visitor|he|she|they";

/// Sequencing and politeness words, which do not change a step's meaning.
pub const FILLERS: &str = ",|and|then|but|now|next|first|firstly|second|secondly|third|finally|\
    lastly|also|please|just|simply|afterwards|afterward|after that|after this|once done|\
    when done|when finished|when you are done|when you're done|once you are done|at the end|\
    in the end|to finish|to start|to begin|kindly|instead|so|immediately|again|let's|can you|\
    could you|i want you to|i need you to|i would like you to|i'd like you to|your task is to|\
    your job is to|your goal is to|the goal is to|you need to|you have to|be sure to|\
    make sure to|remember to|don't forget to|do not forget to|go ahead and|try to|given|when|\
    find and|locate and";

pub const APP_NOUNS: &str = "app|application|site|website|web site|web app|webapp|page|url|browser|\
    system|start page|base url|web page|webpage|web application|application url|app url";

/// Names of values that `data` and `secrets` usually hold.
pub const DATA_NOUNS: &str = "username|user name|password|passphrase|email|e-mail|email address|\
    e-mail address|name|first name|last name|full name|surname|phone|phone number|address|city|\
    zip|zip code|postcode|postal code|country|pin|quantity|title|description|code|age|price|\
    amount|subject|date";

/// Returns whether `words` begin with a known verb.
pub fn starts_with_known_verb(words: TokenSlice) -> bool {
    words.starts_with(STEP_VERBS) || words.starts_with(TASK_VERBS) || words.starts_with(NOUN_VERBS)
}

/// Returns whether `words` can only be the start of a command, and not more items of a list.
pub fn starts_command(words: TokenSlice) -> bool {
    if words.starts_with(STEP_VERBS) || words.starts_with(TASK_VERBS) {
        return true;
    }
    let rest = words.slice_from(1);
    if words.starts_with(NOUN_VERBS) {
        return rest.strip_plain_prefix(DETERMINERS).is_some()
            || (words.starts_with("filter|group") && rest.starts_with("by"));
    }
    could_be_verb(words) && rest.strip_plain_prefix("the|a|an|it|them|all|my").is_some()
}

fn could_be_verb(words: TokenSlice) -> bool {
    let Some(first) = words.first().filter(|first| first.is_alphabetic() && first.key.len() > 2)
    else {
        return false;
    };
    let inflected = ["ed", "ing", "ly", "s"].iter().any(|ending| first.key.ends_with(ending))
        && !first.key.ends_with("ss");
    !inflected
        && ![DETERMINERS, PREPOSITIONS, FUNCTION_WORDS, AUXILIARIES]
            .iter()
            .any(|class| first.matches(class))
}

pub fn is_declarative(words: TokenSlice) -> bool {
    (1..words.len()).any(|index| {
        let in_relative_clause = words[index - 1].matches("that|which|who") && index > 1;
        let verb = &words[index];
        !in_relative_clause
            && verb.is_plain()
            && (verb.matches(AUXILIARIES) || verb.matches(STATIVE_VERBS))
    })
}

/// Returns the base form of a known verb such as `clicks`, `clicked` or `clicking`.
pub fn get_base_verb(word: &str) -> Option<String> {
    let known = |verb: &String| {
        let classes = [STEP_VERBS, TASK_VERBS, NOUN_VERBS];
        classes.iter().any(|class| class.split('|').any(|choice| choice == verb))
    };
    let endings = [
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("ied", "y"),
        ("ing", ""),
        ("ing", "e"),
        ("ed", ""),
        ("ed", "e"),
    ];
    endings.iter().find_map(|(ending, restored)| {
        let stem = word.strip_suffix(ending)?;
        let undoubled = stem
            .chars()
            .last()
            .and_then(|last| stem.strip_suffix(last).filter(|s| s.ends_with(last)));
        [Some(format!("{stem}{restored}")), undoubled.map(str::to_owned)]
            .into_iter()
            .flatten()
            .find(known)
    })
}

pub const KINDS: [(&str, ElementKind); 23] = [
    ("radio button|radio buttons|radio|radios|radio option", ElementKind::Radio),
    ("menu item|menu items|menu option|menu entry|menuitem", ElementKind::MenuItem),
    (
        "dropdown|dropdowns|drop-down|drop down|dropdown list|drop-down list|\
         dropdown menu|drop-down menu|drop down menu|select box|select list|\
         combobox|combo box|listbox|list box|selector|picker",
        ElementKind::Dropdown,
    ),
    (
        "checkbox|checkboxes|check box|check boxes|tickbox|tick box|toggle|\
         switch|toggle switch",
        ElementKind::Checkbox,
    ),
    (
        "dialog|dialogs|dialogue|dialog box|modal|modal dialog|modal window|\
         popup|pop-up|pop up|overlay",
        ElementKind::Dialog,
    ),
    (
        "field|fields|text field|text fields|textfield|input|inputs|input field|\
         input fields|input box|text input|textbox|textboxes|input textbox|\
         text box|text boxes|textarea|text area|box|form field",
        ElementKind::Field,
    ),
    ("button|buttons|btn", ElementKind::Button),
    ("link|links|hyperlink", ElementKind::Link),
    ("option|options", ElementKind::Option),
    ("tab|tabs", ElementKind::Tab),
    ("menu|menus|submenu", ElementKind::Menu),
    ("icon|icons|icon button", ElementKind::Icon),
    ("image|images|picture|pictures|photo|thumbnail", ElementKind::Image),
    ("slider|sliders", ElementKind::Slider),
    ("heading|headings|headline", ElementKind::Heading),
    ("text|label|word|words", ElementKind::Text),
    (
        "message|messages|toast|toast message|alert|alerts|notification|\
         notifications|banner|snackbar",
        ElementKind::Message,
    ),
    (
        "row|rows|item|items|card|cards|entry|entries|line|lines|result|results|\
         record|records|list item",
        ElementKind::Row,
    ),
    ("column|columns|column header", ElementKind::Column),
    ("table|list|grid", ElementKind::List),
    (
        "section|panel|pane|area|sidebar|side bar|header|footer|navigation|\
         navigation bar|nav bar|navbar|toolbar",
        ElementKind::Section,
    ),
    ("form", ElementKind::Form),
    ("page|screen|view", ElementKind::Page),
];

/// Returns the tokens before the element kind that `words` end with, and that kind.
pub fn split_trailing_kind(words: TokenSlice) -> Option<(TokenSlice, ElementKind)> {
    let matches =
        KINDS.iter().filter_map(|(pattern, kind)| Some((words.strip_suffix(pattern)?, *kind)));
    matches.min_by_key(|(rest, _)| rest.len())
}

/// Returns the tokens after the element kind that `words` start with, and that kind.
pub fn split_leading_kind(words: TokenSlice) -> Option<(TokenSlice, ElementKind)> {
    let matches =
        KINDS.iter().filter_map(|(pattern, kind)| Some((words.strip_prefix(pattern)?, *kind)));
    matches.min_by_key(|(rest, _)| rest.len())
}

impl ElementKind {
    /// Returns whether this kind is an interactive control, as opposed to text or a region.
    pub(super) fn is_widget(self) -> bool {
        use ElementKind::*;
        matches!(
            self,
            Button
                | Link
                | Field
                | Checkbox
                | Radio
                | Dropdown
                | Option
                | Tab
                | Menu
                | MenuItem
                | Icon
                | Slider
        )
    }
}
