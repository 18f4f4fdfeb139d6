(* Twin of trie.lam. *)
type trie = { mutable words : int; children : trie option array }

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound
let word length = String.init length (fun _ -> Char.chr (97 + random (1 + random 26)))
let create () = { words = 0; children = Array.make 26 None }

let insert root word =
  let last = String.fold_left (fun node c ->
    let slot = Char.code c - 97 in
    match node.children.(slot) with
    | Some child -> child
    | None -> let child = create () in node.children.(slot) <- Some child; child) root word in
  last.words <- last.words + 1

let rec find node prefix at =
  if at = String.length prefix then Some node
  else match node.children.(Char.code prefix.[at] - 97) with None -> None | Some child -> find child prefix (at + 1)

let rec count = function
  | None -> 0
  | Some node -> Array.fold_left (fun sum child -> sum + count child) node.words node.children

let () =
  let root = create () and completions = ref 0 in
  for _ = 1 to int_of_string Sys.argv.(1) do insert root (word (3 + random 5)) done;
  for _ = 1 to int_of_string Sys.argv.(2) do completions := !completions + count (find root (word 4) 0) done;
  Printf.printf "%d words, %d completions\n" (count (Some root)) !completions
