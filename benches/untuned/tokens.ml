(* Twin of tokens.lam. *)
type token = Number of int | Name of string | Symbol of char
type expr = Const of int | Var of string | Binary of char * expr * expr

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound

let rec generate out depth =
  if depth = 0 then
    Buffer.add_string out (if random 3 = 0 then (if random 2 = 0 then "width" else "height") else string_of_int (random 1000))
  else begin
    let wrap = random 2 = 0 in
    if wrap then Buffer.add_char out '(';
    generate out (depth - 1);
    Buffer.add_string out (if random 2 = 0 then " + " else " * ");
    generate out (depth - 1);
    if wrap then Buffer.add_char out ')'
  end

let rec skip s i belongs = if i < String.length s && belongs s.[i] then skip s (i + 1) belongs else i

let rec lex s i seen =
  if i = String.length s then List.rev seen
  else match s.[i] with
    | ' ' -> lex s (i + 1) seen
    | '0' .. '9' ->
      let j = skip s i (fun c -> c >= '0' && c <= '9') in
      lex s j (Number (int_of_string (String.sub s i (j - i))) :: seen)
    | 'a' .. 'z' -> let j = skip s i (fun c -> c >= 'a' && c <= 'z') in lex s j (Name (String.sub s i (j - i)) :: seen)
    | c -> lex s (i + 1) (Symbol c :: seen)

let rec chain op operand = function
  | left, Symbol c :: rest when c = op ->
    let right, after = operand rest in chain op operand (Binary (op, left, right), after)
  | so_far -> so_far

let rec atom = function
  | Number n :: rest -> Const n, rest
  | Name name :: rest -> Var name, rest
  | Symbol '(' :: rest -> (match sum rest with e, Symbol ')' :: after -> e, after | _ -> failwith "expected )")
  | _ -> failwith "expected a value"
and product tokens = chain '*' atom (atom tokens)
and sum tokens = chain '+' product (product tokens)

let rec eval = function
  | Const n -> n
  | Var "width" -> 80
  | Var _ -> 25
  | Binary ('+', a, b) -> (eval a + eval b) mod 1000003
  | Binary (_, a, b) -> eval a * eval b mod 1000003

let () =
  let depth = int_of_string Sys.argv.(1) and total = ref 0 in
  for _ = 1 to int_of_string Sys.argv.(2) do
    let out = Buffer.create 16 in
    generate out depth;
    total := !total + eval (fst (sum (lex (Buffer.contents out) 0 [])))
  done;
  Printf.printf "%d\n" !total
