use super::*;

fn parse_operation(line: &str) -> RequestOperation {
    let (path, body) = line.split_once(' ').unwrap_or((line, ""));
    RequestOperation::parse(&Url::parse("https://app.test").unwrap().join(path).unwrap(), body)
}

fn find_mismatches<T: PartialEq + std::fmt::Debug>(
    lines: &str,
    expected: T,
    classify: fn(&RequestOperation) -> T,
) -> Vec<(String, T)> {
    let results = lines
        .lines()
        .map(str::trim)
        .map(|line| (line.to_owned(), classify(&parse_operation(line))));
    results.filter(|(_, actual)| *actual != expected).collect()
}

#[test]
fn classifies_named_reads() {
    let lines = r#"/api/trpc/customers.list {"page":1}
        /trpc/post.byId,user.getDraft?batch=1 {"0":{"json":{"id":7}}}
        /rpc {"jsonrpc":"2.0","id":1,"method":"eth_getBalance"}
        /rpc [{"method":"orders.search"},{"method":"orders.count"}]
        /products/_search {"query":{"match":{"text":"mug"}}}
        /api/product-search {"type":"refund"}
        /api/search/products {"text":"mug"}
        /api/card/12/query {}
        /admin-ajax.php action=load_more&page=2
        /shop.v1.OrderService/ListOrders {}
        /graphql {"operationName":"GetOrders","extensions":{}}
        /web/dataset/call_kw/res.partner/search_read {"method":"call"}
        /auth/token/refresh"#;
    assert_eq!(find_mismatches(lines, OperationIntent::Read, RequestOperation::get_intent), []);
}

#[test]
fn classifies_named_writes() {
    let lines = r#"/api/messages/1/mark-read
        /api/messages/1/read
        /api/articles/9/views
        /api/jobs/7/run
        /api/requests/approve/77
        /trpc/orders.list,orders.update?batch=1
        /trpc/user.getOrCreate
        /rpc [{"method":"orders.list"},{"method":"orders.approve"}]
        /api {"type":"deleteUser"}
        /index.php action=archive&id=7
        /api/search/save
        /api/query {"sql":"DELETE FROM users"}
        /api/autosave
        /api/notes {"text":"draft"}
        /api/messages/1 {"is_read":true}
        /api/track"#;
    assert_eq!(find_mismatches(lines, OperationIntent::Write, RequestOperation::get_intent), []);
}

#[test]
fn leaves_collections_unclassified() {
    let lines = r#"/api/orders {"status":"open"}
        /api/list {"name":"Milk"}
        /api/shopping-list
        /api/saved-search {"q":"mug"}
        /api/search/history {"q":"mug"}
        /api/queries {"name":"Mine"}
        /api/select-plan
        /api/unload-fetch
        /api/v2/projects/12/board"#;
    assert_eq!(find_mismatches(lines, OperationIntent::Unknown, RequestOperation::get_intent), []);
}

#[test]
fn recognises_commands_in_get_urls() {
    let commands = "/orders/1042/approve
        /orders/reject/1042
        /disable_user.php?id=3
        /index.php?action=toggle&id=3
        /shop?add-to-cart=12
        /messages/mark-all-read
        /#/users/7/unlock";
    let classify = RequestOperation::get_command_strength;
    assert_eq!(find_mismatches(commands, CommandStrength::Certain, classify), []);
    let pages = "/issues/open
        /issues?state=closed
        /orders/approved
        /users/mark
        /orders/7/edit
        /docs/components/toggle
        /icons/delete.svg
        /cookies/reject
        /list?enable_cache=1
        /api/feature-toggles";
    assert_eq!(find_mismatches(pages, CommandStrength::None, classify), []);
}

#[test]
fn signature_ignores_only_query_parameters() {
    let get_signature = |line| parse_operation(line).get_signature();
    let first_page = get_signature(r#"/api/p/1/rows {"table":"users","page":0}"#);
    assert_eq!(
        first_page,
        get_signature(r#"/api/p/2/rows {"table":"users","page":3,"sortBy":"name"}"#)
    );
    assert_ne!(first_page, get_signature(r#"/api/p/1/rows {"table":"users","name":"Ann"}"#));
    assert_ne!(
        get_signature(r#"/api/state {"items":[]}"#),
        get_signature(r#"/api/state {"items":[1]}"#)
    );
}
