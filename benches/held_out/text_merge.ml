(* Twin of text_merge.lam: two authors edit each file, their work is diffed and merged, and the patches are replayed. *)

module Strings = Hashtbl.Make (String)

(* Replaces the old lines from [start] up to, but without, [stop]. *)
type change = { start : int; stop : int; added : string array }
type region = Clean of string array | Conflict of string array * string array
type patch_line = Hunk of int | Remove of string | Insert of string
type commit = { author : string; patch : string }
type file = { original : string; mutable text : string; mutable history : commit list }
type credited = { writer : string; line : string }

exception Bad_patch of string

let[@tail_mod_cons] rec lines_from text at =
  match String.index_from_opt text at '\n' with
  | Some stop -> let line = String.sub text at (stop - at) in line :: lines_from text (stop + 1)
  | None -> []

let split text = Array.of_list (lines_from text 0)
let slice all start stop = Array.sub all start (stop - start)
let add_line out line = Buffer.add_string out line; Buffer.add_char out '\n'
let add_lines out prefix = Array.iter (fun line -> Buffer.add_string out prefix; add_line out line)

let replace text old by =
  let out = Buffer.create (String.length text) and size = String.length old in
  let rec matches at i = i = size || (text.[at + i] = old.[i] && matches at (i + 1)) in
  let rec scan at =
    if at + size <= String.length text && matches at 0 then (Buffer.add_string out by; scan (at + size))
    else if at < String.length text then (Buffer.add_char out text.[at]; scan (at + 1)) in
  scan 0;
  Buffer.contents out

(* Comparing *)

(* Gives equal lines equal numbers, so that the search compares no strings. *)
let number_lines before after =
  let numbers = Strings.create 256 in
  let number line =
    match Strings.find_opt numbers line with
    | Some n -> n
    | None -> let n = Strings.length numbers in Strings.add numbers line n; n in
  let a = Array.map number before in
  a, Array.map number after

(* Whether the best path to diagonal [k], in [d] edits, comes from the diagonal above. *)
let comes_down (previous : int array) d k = k = -d || (k <> d && previous.((k + d) / 2 - 1) < previous.((k + d) / 2))

(* Myers's search. Each row holds how far every diagonal gets with one more edit; the last row comes first. *)
let search (a : int array) (b : int array) =
  let n = Array.length a and m = Array.length b in
  let rec row d previous trace =
    let reach = Array.make (d + 1) 0 in
    let rec diagonal i =
      if i > d then row (d + 1) reach (reach :: trace)
      else begin
        let k = 2 * i - d in
        let x = ref (if comes_down previous d k then previous.(i) else previous.(i - 1) + 1) in
        while !x < n && !x - k < m && a.(!x) = b.(!x - k) do incr x done;
        reach.(i) <- !x;
        if !x >= n && !x - k >= m then reach :: trace else diagonal (i + 1)
      end in
    diagonal 0 in
  row 0 [| 0 |] []

(* The pairs of lines that a shortest edit keeps, in order, and then the two ends. *)
let common_lines before after =
  let a, b = number_lines before after in
  let rec slide x k start found = if x > start then slide (x - 1) k start ((x - 1, x - 1 - k) :: found) else found in
  let rec back x k found = function
    | [] -> slide x k 0 found
    | previous :: earlier ->
      let d = Array.length previous in
      let i = (k + d) / 2 in
      if comes_down previous d k then back previous.(i) (k + 1) (slide x k previous.(i) found) earlier
      else back previous.(i - 1) (k - 1) (slide x k (previous.(i - 1) + 1) found) earlier in
  let n = Array.length a and m = Array.length b in
  back n (n - m) [ n, m ] (List.tl (search a b))

let diff before after =
  let rec gaps x y changes = function
    | [] -> List.rev changes
    | (old_at, new_at) :: rest ->
      let changes =
        if old_at > x || new_at > y then { start = x; stop = old_at; added = slice after y new_at } :: changes
        else changes in
      gaps (old_at + 1) (new_at + 1) changes rest in
  gaps 0 0 [] (common_lines before after)

(* Merging *)

(* A stretch of the base, with changes made that lie within it. *)
let rewrite base start stop changes =
  let rec pieces at = function
    | [] -> [ slice base at stop ]
    | c :: rest -> slice base at c.start :: c.added :: pieces c.stop rest in
  Array.concat (pieces start changes)

let first_start = function first :: _ -> first.start | [] -> max_int
let same_lines a b = Array.length a = Array.length b && Array.for_all2 String.equal a b

let merge base ours theirs =
  let rec next at regions ours theirs =
    if List.is_empty ours && List.is_empty theirs then List.rev (Clean (slice base at (Array.length base)) :: regions)
    else
      let start = Int.min (first_start ours) (first_start theirs) in
      let rec overlap stop left right ours theirs =
        match ours, theirs with
        | c :: rest, _ when c.start <= stop -> overlap (Int.max stop c.stop) (c :: left) right rest theirs
        | _, c :: rest when c.start <= stop -> overlap (Int.max stop c.stop) left (c :: right) ours rest
        | _ ->
          let mine = rewrite base start stop (List.rev left) and yours = rewrite base start stop (List.rev right) in
          let merged =
            if List.is_empty left then Clean yours
            else if List.is_empty right || same_lines mine yours then Clean mine
            else Conflict (mine, yours) in
          next stop (merged :: Clean (slice base at start) :: regions) ours theirs in
      overlap start [] [] ours theirs in
  next 0 [] ours theirs

(* The merged text. A conflict keeps both sides, under a note. *)
let resolve regions =
  let out = Buffer.create 1024 in
  regions |> List.iter (function
    | Clean some -> add_lines out "" some
    | Conflict (mine, yours) ->
      Printf.bprintf out "# check: %d against %d\n" (Array.length mine) (Array.length yours);
      add_lines out "" mine;
      add_lines out "" yours);
  Buffer.contents out

(* Patches *)

let format_patch before changes =
  let out = Buffer.create 1024 in
  changes |> List.iter (fun { start; stop; added } ->
    Printf.bprintf out "@%d\n" (start + 1);
    add_lines out "-" (slice before start stop);
    add_lines out "+" added);
  Buffer.contents out

let parse_line line =
  let rest = String.sub line 1 (String.length line - 1) in
  match line.[0] with
  | '@' -> Hunk (int_of_string rest - 1)
  | '-' -> Remove rest
  | '+' -> Insert rest
  | _ -> raise (Bad_patch line)

(* Applies a commit, and credits its author with the lines that it adds. *)
let replay before c =
  let after = Dynarray.create () and at = ref 0 in
  let copy_to stop = while !at < stop do Dynarray.add_last after (Dynarray.get before !at); incr at done in
  lines_from c.patch 0 |> List.iter (fun text ->
    match parse_line text with
    | Hunk start -> copy_to start
    | Remove line -> if (Dynarray.get before !at).line <> line then raise (Bad_patch text) else incr at
    | Insert line -> Dynarray.add_last after { writer = c.author; line });
  copy_to (Dynarray.length before);
  after

(* The authors *)

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound
let authors = [| "ada"; "bela"; "chen"; "dara"; "emil"; "femi" |]
let nouns = [| "account"; "buffer"; "count"; "entry"; "limit"; "offset"; "request"; "total" |]
let verbs = [| "check"; "find"; "load"; "merge"; "store"; "update" |]
let pick words = words.(random (Array.length words))

let new_line () =
  match random 8 with
  | 0 -> ""
  | 1 -> "    end"
  | 2 -> let noun = pick nouns in Printf.sprintf "    if %s > %d then" noun (random 100)
  | _ ->
    let target = pick nouns in
    let verb = pick verbs in
    let noun = pick nouns in
    let argument = pick nouns in
    Printf.sprintf "        %s = %s_%s(%s, %d)" target verb noun argument (random 1000)

let add_new_lines out count = for _ = 1 to count do add_line out (new_line ()) done

let edit base =
  let out = Buffer.create 1024 and at = ref 0 in
  while !at < Array.length base do
    match random 120 with
    | 0 -> at := !at + 1 + random 5
    | 1 -> add_new_lines out (1 + random 5)
    | 2 | 3 ->
      let old = pick nouns in
      add_line out (replace base.(!at) old (pick nouns));
      incr at
    | _ -> add_line out base.(!at); incr at
  done;
  Buffer.contents out

let new_file () =
  let out = Buffer.create 1024 in
  add_new_lines out (100 + random 1200);
  let text = Buffer.contents out in
  { original = text; text; history = [] }

(* Merges two edits of a file and commits the result. Gives the number of conflicts. *)
let collaborate f =
  let base = split f.text in
  let ours = diff base (split (edit base)) in
  let theirs = diff base (split (edit base)) in
  let regions = merge base ours theirs in
  f.text <- resolve regions;
  f.history <- { author = pick authors; patch = format_patch base (diff base (split f.text)) } :: f.history;
  List.fold_left (fun n -> function Conflict _ -> n + 1 | Clean _ -> n) 0 regions

let () =
  let count = int_of_string Sys.argv.(1) and commits = int_of_string Sys.argv.(2) in
  let files = Array.init count (fun _ -> new_file ()) in
  let conflicts = ref 0 in
  for _ = 1 to commits do conflicts := !conflicts + collaborate files.(random count) done;

  let credit = Strings.create 16 and patch_bytes = ref 0 and checksum = ref 0 in
  files |> Array.iter (fun f ->
    let first = Dynarray.of_array (Array.map (fun line -> { writer = "origin"; line }) (split f.original)) in
    List.fold_left replay first (List.rev f.history) |> Dynarray.iter (fun { writer; line } ->
      Strings.replace credit writer (1 + Option.value (Strings.find_opt credit writer) ~default:0);
      checksum := String.fold_left (fun sum c -> (sum * 31 + Char.code c) land 0xffffffff) !checksum line);
    List.iter (fun c -> patch_bytes := !patch_bytes + String.length c.patch) f.history);
  Printf.printf "%d conflicts, %d bytes of patches, checksum %d\n" !conflicts !patch_bytes !checksum;
  Strings.to_seq credit |> List.of_seq |> List.sort compare
  |> List.iter (fun (author, total) -> Printf.printf "%s: %d lines\n" author total)
