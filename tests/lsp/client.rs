//! A small editor: runs `lamc lsp` in a folder, and talks to it over standard input and output.

use crate::common::{Folder, TIME_LIMIT, Watchdog, spawn_watched};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

pub struct Editor {
    pub folder: Folder,
    server: Child,
    /// Kills a server that hangs, which ends any wait for it.
    _watchdog: Watchdog,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    texts: HashMap<String, String>,
    next_id: i32,
}

impl Editor {
    /// Starts a server over these files, none of which is open yet.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let mut editor = Self::before_initialising(files);
        editor.request("initialize", json!({ "capabilities": {}, "rootUri": editor.uri("") })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn before_initialising(files: &[(&str, &str)]) -> Self {
        Self::in_environment(files, &[])
    }

    /// Starts a server, not yet initialised, with more environment variables.
    pub fn in_environment(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Self {
        let folder = Folder::with(files);
        let mut command = folder.lamc_command(&["lsp"]);
        command.envs(variables.iter().copied()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut server, _watchdog) = spawn_watched(TIME_LIMIT, &mut command);
        let (input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let texts = files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        Self { folder, server, _watchdog, input, output, texts, next_id: 0 }
    }

    /// The URI of a file in the folder. A name with a scheme is a URI already.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') {
            return name.to_owned();
        }
        let folder = self.folder.path("").canonicalize().unwrap();
        format!("file://{}/{}", folder.display(), name.replace(' ', "%20").replace('é', "%C3%A9"))
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input).unwrap();
    }

    /// The result, or the error's message.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.next_id += 1;
        Message::from(Request::new(self.next_id.into(), method.to_owned(), params)).write(&mut self.input).unwrap();
        loop {
            let message = self.receive();
            if message["id"] == self.next_id {
                return message["error"]["message"]
                    .as_str()
                    .map_or(Ok(message["result"].clone()), |why| Err(why.into()));
            }
        }
    }

    pub fn receive(&mut self) -> Value {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(self.output.read_line(&mut head).unwrap(), 0, "the server has stopped, or run out of time");
        }
        let mut body = vec![0; head.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    /// Sends any bytes as the body of a message.
    pub fn send_body(&mut self, body: &[u8]) {
        self.send_bytes(&[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat());
    }

    /// Opens a buffer, or replaces its text. Nothing is saved.
    pub fn open(&mut self, name: &str, text: &str) {
        self.texts.insert(name.to_owned(), text.to_owned());
        let document = json!({ "uri": self.uri(name), "languageId": "lam", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, name: &str, text: &str) {
        self.texts.insert(name.to_owned(), text.to_owned());
        let document = json!({ "uri": self.uri(name), "version": 2 });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
    }

    /// Waits until a file has so many diagnostics.
    pub fn diagnostics(&mut self, name: &str, count: usize) -> Value {
        loop {
            let mut message = self.receive();
            let found = message["params"]["diagnostics"].take();
            if message["params"]["uri"] == self.uri(name) && found.as_array().unwrap().len() == count {
                return found;
            }
        }
    }

    /// Asks about the place marked by `|` in `snippet`, which is a piece of the file. `more` adds parameters.
    pub fn ask(&mut self, method: &str, name: &str, snippet: &str, mut more: Value) -> Result<Value, String> {
        let text = &self.texts[name];
        let before = &text[..text.find(&snippet.replace('|', "")).unwrap() + snippet.find('|').unwrap()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        more["textDocument"] = json!({ "uri": self.uri(name) });
        more["position"] = json!({ "line": before.matches('\n').count(), "character": column });
        self.request(&format!("textDocument/{method}"), more)
    }

    /// The text that formatting would put in a document's place.
    pub fn formatted(&mut self, name: &str) -> Option<String> {
        let options = json!({ "tabSize": 4, "insertSpaces": true });
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "options": options });
        self.request("textDocument/formatting", params).unwrap()[0]["newText"].as_str().map(String::from)
    }

    /// A file's text after some edits, which are in order.
    pub fn edited(&self, name: &str, edits: &Value) -> String {
        let mut units: Vec<u16> = self.texts[name].encode_utf16().collect();
        let offset = |position: &Value| {
            let lines = self.texts[name].split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
            lines.flat_map(str::encode_utf16).count() + position["character"].as_u64().unwrap() as usize
        };
        for edit in edits.as_array().unwrap().iter().rev() {
            let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
            units.splice(range, edit["newText"].as_str().unwrap().encode_utf16());
        }
        String::from_utf16(&units).unwrap()
    }

    /// Ends the conversation as the protocol asks, and gives the server's status.
    pub fn quit(mut self) -> Option<i32> {
        self.request("shutdown", Value::Null).unwrap();
        self.exit()
    }

    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
