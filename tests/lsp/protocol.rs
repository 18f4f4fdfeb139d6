//! Messages that are malformed or out of turn get the protocol's error, and the server goes on.

use crate::client::Editor;
use serde_json::{Value, json};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const NOT_INITIALISED: i32 = -32002;

#[track_caller]
fn assert_refusal(editor: &mut Editor, id: Value, code: i32) {
    let answer = editor.receive();
    assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)), "{answer}");
}

#[test]
fn requests_out_of_turn_are_refused() {
    let mut editor = Editor::before_initialising(&[]);
    editor.open("early.lam", "int n = true;");
    editor.send_body(br#"{"id": "early", "method": "shutdown"}"#);
    assert_refusal(&mut editor, json!("early"), NOT_INITIALISED);
    editor.request("initialize", json!({ "capabilities": { "general": 7 }, "rootUri": "file:///a b/%" })).unwrap();
    assert!(editor.request("initialize", json!({})).unwrap_err().contains("already"));
    editor.request("shutdown", Value::Null).unwrap();
    editor.open("late.lam", "int n = true;");
    editor.send_body(br#"{"id": 9007199254740991, "method": "textDocument/hover"}"#);
    assert_refusal(&mut editor, json!(9007199254740991_u64), INVALID_REQUEST);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn leaving_without_shutdown_is_a_failure() {
    assert_eq!(Editor::with(&[]).exit(), Some(1));
}

#[test]
fn malformed_messages_are_refused() {
    let mut editor = Editor::with(&[]);
    let deep = "[".repeat(100_000);
    for (body, id, code) in [
        ("", Value::Null, PARSE_ERROR),
        (r#"{"id": 1, "method": "\u12"#, Value::Null, PARSE_ERROR),
        (&deep, Value::Null, PARSE_ERROR),
        ("[]", Value::Null, INVALID_REQUEST),
        (r#"{"id": 5, "method": 6}"#, json!(5), INVALID_REQUEST),
        (r#"{"id": [], "method": "shutdown"}"#, Value::Null, INVALID_REQUEST),
    ] {
        editor.send_body(body.as_bytes());
        assert_refusal(&mut editor, id, code);
    }
    for frame in ["Content-Length: many\r\n\r\n{}", "Content-Length: 99999999999999\r\n\r\n", "Colour: red\n\n"] {
        editor.send_bytes(frame.as_bytes());
        assert_refusal(&mut editor, Value::Null, PARSE_ERROR);
    }
    editor.send_body(br#"{"id": null, "error": {"code": 1, "message": "an answer needs no answer"}}"#);
    for params in [Value::Null, json!(3), json!({ "textDocument": [], "contentChanges": 1, "event": 2 })] {
        for method in ["textDocument/didOpen", "textDocument/didChange", "workspace/didChangeWorkspaceFolders"] {
            editor.notify(method, params.clone());
        }
    }
    assert_eq!(editor.quit(), Some(0));
}

#[test]
fn text_that_is_not_unicode_keeps_its_columns_and_is_not_rewritten() {
    let mut editor = Editor::with(&[]);
    let start = r#"{"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "untitled:1", "text": "#;
    let pieces: [(&[u8], usize); 5] =
        [(br"\ud83d", 1), (br"\ude00\ud83d", 2), (b"\xe9", 1), (br"\ud83d\ude00\ud83d", 3), (br"\\ud83d\udc00", 7)];
    for (piece, width) in pieces {
        editor.send_body(&[start.as_bytes(), br#""/*"#, piece, br#"*/int n=true;"}}}"#].concat());
        assert_eq!(editor.diagnostics("untitled:1", 1)[0]["range"]["start"]["character"], width + 10);
        assert_eq!(editor.formatted("untitled:1"), None);
    }
}
