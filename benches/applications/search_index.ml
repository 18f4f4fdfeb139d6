(* Twin of search_index.lam: a search engine. OCaml 5.3 has no priority queue, so this holds a binary heap. *)
module Words = Hashtbl.Make (String)
module Vec = Dynarray

type posting = { source : int; positions : int Vec.t }

(* Each word's postings are in the order of their documents. *)
type index = { postings : posting Vec.t Words.t; lengths : int Vec.t; mutable words : int }

type query =
  | Word of string
  | Phrase of string list
  | Both of query * query
  | Either of query * query
  | Without of query * query

type hit = { document : int; score : float }

let page_size = 10

(* Documents and queries *)

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound
let syllables = [| "ka"; "lo"; "mi"; "ren"; "tu"; "sha"; "vo"; "ne"; "dar"; "pi"; "qua"; "zel" |]

let rec spell number =
  let base = Array.length syllables in
  if number < base then syllables.(number) else spell (number / base) ^ syllables.(number mod base)

(* Early words are far more common than late ones, as in real text. *)
let pick vocabulary : string = vocabulary.(random (Int.min (Array.length vocabulary) (16 lsl random 13)))

let write_document vocabulary =
  let text = Buffer.create 256 in
  for _ = 0 to 2 + random 10 do
    Buffer.add_string text (String.capitalize_ascii (pick vocabulary));
    for _ = 0 to 3 + random 12 do
      Buffer.add_string text (if random 8 = 0 then ", " else " ");
      Buffer.add_string text (pick vocabulary)
    done;
    Buffer.add_string text ". "
  done;
  Buffer.contents text

(* Such as [( kalo AND ( mi_ren OR tu ) )], where underscores join the words of a phrase. *)
let rec write_query vocabulary depth =
  let kind = if depth = 0 then random 4 else 4 + random 6 in
  if kind < 3 then pick vocabulary
  else if kind = 3 then String.concat "_" (List.init (2 + random 2) (fun _ -> pick vocabulary))
  else
    let operator = if kind < 7 then "AND" else if kind < 9 then "OR" else "NOT" in
    let left = write_query vocabulary (depth - 1) in
    Printf.sprintf "( %s %s %s )" left operator (write_query vocabulary (random depth))

(* Indexing *)

let tokenise text =
  let text = String.lowercase_ascii text in
  let rec scan at stop words =
    if at >= 0 && text.[at] >= 'a' && text.[at] <= 'z' then scan (at - 1) stop words
    else
      let words = if stop > at + 1 then String.sub text (at + 1) (stop - at - 1) :: words else words in
      if at < 0 then words else scan (at - 1) at words in
  scan (String.length text - 1) (String.length text) []

let add_document index text =
  let source = Vec.length index.lengths and position = ref 0 in
  tokenise text |> List.iter (fun word ->
    let postings =
      match Words.find_opt index.postings word with
      | Some postings -> postings
      | None -> let postings = Vec.create () in Words.add index.postings word postings; postings in
    if Vec.is_empty postings || (Vec.get_last postings).source <> source then
      Vec.add_last postings { source; positions = Vec.create () };
    Vec.add_last (Vec.get_last postings).positions !position;
    incr position);
  Vec.add_last index.lengths !position;
  index.words <- index.words + !position

(* Parsing queries *)

let combine operator left right =
  match operator with
  | "AND" -> Both (left, right)
  | "OR" -> Either (left, right)
  | "NOT" -> Without (left, right)
  | _ -> failwith ("unknown operator " ^ operator)

(* The query that the tokens start with, and the tokens after it. *)
let rec parse = function
  | "(" :: rest -> (
    match parse rest with
    | _, [] -> failwith "an operator is missing"
    | left, operator :: rest -> (
      match parse rest with
      | right, ")" :: rest -> (combine operator left right, rest)
      | _ -> failwith "a parenthesis is missing"))
  | term :: rest -> ((match tokenise term with [ word ] -> Word word | words -> Phrase words), rest)
  | [] -> failwith "a term is missing"

(* Searching *)

let postings_of index word = match Words.find_opt index.postings word with Some found -> found | None -> Vec.create ()

(* The positions in [later] that come just after one in [earlier]. *)
let adjacent earlier later =
  let i = ref 0 and count = Vec.length earlier in
  later |> Vec.filter (fun position ->
    while !i < count && Vec.get earlier !i + 1 < position do incr i done;
    !i < count && Vec.get earlier !i + 1 = position)

(* Extends a phrase by a word. A phrase's positions are those of its last word. *)
let followed_by phrase word =
  let found = Vec.create () in
  let rec merge i j =
    if i < Vec.length phrase && j < Vec.length word then
      let before = Vec.get phrase i and after = Vec.get word j in
      if after.source < before.source then merge i (j + 1)
      else begin
        if after.source = before.source then begin
          let positions = adjacent before.positions after.positions in
          if not (Vec.is_empty positions) then Vec.add_last found { before with positions }
        end;
        merge (i + 1) j
      end in
  merge 0 0;
  found

(* Scores as BM25 does, but with a square root for its logarithm, which rounds the same way everywhere. *)
let score index postings =
  let documents = float (Vec.length index.lengths) in
  let rarity = sqrt (documents /. (float (Vec.length postings) +. 0.5)) in
  let mean_length = float index.words /. documents in
  postings |> Vec.map (fun p ->
    let count = float (Vec.length p.positions) in
    let damping = 1.2 *. (0.25 +. 0.75 *. float (Vec.get index.lengths p.source) /. mean_length) in
    { document = p.source; score = rarity *. count *. 2.2 /. (count +. damping) })

let intersect left right =
  let found = Vec.create () in
  let rec merge i j =
    if i < Vec.length left && j < Vec.length right then
      let a = Vec.get left i and b = Vec.get right j in
      if b.document < a.document then merge i (j + 1)
      else begin
        if a.document = b.document then Vec.add_last found { a with score = a.score +. b.score };
        merge (i + 1) j
      end in
  merge 0 0;
  found

let unite left right =
  let found = Vec.create () and i = ref 0 and count = Vec.length right in
  let take () = incr i; Vec.get right (!i - 1) in
  left |> Vec.iter (fun m ->
    while !i < count && (Vec.get right !i).document < m.document do Vec.add_last found (take ()) done;
    let shared = !i < count && (Vec.get right !i).document = m.document in
    Vec.add_last found (if shared then { m with score = m.score +. (take ()).score } else m));
  while !i < count do Vec.add_last found (take ()) done;
  found

let exclude left right =
  let i = ref 0 and count = Vec.length right in
  left |> Vec.filter (fun m ->
    while !i < count && (Vec.get right !i).document < m.document do incr i done;
    !i = count || (Vec.get right !i).document <> m.document)

(* The matches of a query, in the order of their documents. *)
let rec search index = function
  | Word word -> score index (postings_of index word)
  | Phrase words -> (
    match List.map (postings_of index) words with
    | first :: rest -> score index (List.fold_left followed_by first rest)
    | [] -> Vec.create ())
  | Both (a, b) -> intersect (search index a) (search index b)
  | Either (a, b) -> unite (search index a) (search index b)
  | Without (a, b) -> exclude (search index a) (search index b)

(* Of two matches with the same score, the later document is the worse. *)
let worse a b = if a.score <> b.score then a.score < b.score else a.document > b.document

(* Moves [m] from the hole at [i] toward the root of the heap, which is its worst match. *)
let rec sift_up heap i m =
  let parent = (i - 1) / 2 in
  if i > 0 && worse m (Vec.get heap parent) then (Vec.set heap i (Vec.get heap parent); sift_up heap parent m)
  else Vec.set heap i m

let rec sift_down heap i m =
  let left = 2 * i + 1 and count = Vec.length heap in
  let child = if left + 1 < count && worse (Vec.get heap (left + 1)) (Vec.get heap left) then left + 1 else left in
  if child < count && worse (Vec.get heap child) m then (Vec.set heap i (Vec.get heap child); sift_down heap child m)
  else Vec.set heap i m

(* The best matches, from the best down. *)
let first_page matches =
  let best = Vec.create () in
  matches |> Vec.iter (fun m ->
    if Vec.length best < page_size then (Vec.add_last best m; sift_up best (Vec.length best - 1) m)
    else if worse (Vec.get best 0) m then sift_down best 0 m);
  List.sort (fun a b -> Bool.compare (worse a b) (worse b a)) (Vec.to_list best)

let argument position = int_of_string Sys.argv.(position)

let () =
  let vocabulary = Array.init (argument 2) spell in
  let index = { postings = Words.create 16; lengths = Vec.create (); words = 0 } in
  for _ = 1 to argument 1 do add_document index (write_document vocabulary) done;
  let postings = Words.fold (fun _ list sum -> sum + Vec.length list) index.postings 0 in
  Printf.printf "%d words, %d distinct, %d postings\n" index.words (Words.length index.postings) postings;
  let matched = ref 0 and unanswered = ref 0 and checksum = ref 0 and total_score = ref 0. in
  for _ = 1 to argument 3 do
    let query, _ = parse (String.split_on_char ' ' (write_query vocabulary (random 4))) in
    let matches = search index query in
    matched := !matched + Vec.length matches;
    if Vec.is_empty matches then incr unanswered;
    first_page matches |> List.iter (fun m ->
      checksum := (!checksum * 31 + m.document) mod 1000000007;
      total_score := !total_score +. m.score)
  done;
  Printf.printf "%d matches, %d queries without one\n" !matched !unanswered;
  Printf.printf "total score %.4f, checksum %d\n" !total_score !checksum
