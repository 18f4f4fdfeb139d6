(* Twin of ledger.lam. *)
module Names = Map.Make (String)
module Ints = Map.Make (Int)

type bank = { balances : int Names.t; sizes : int Ints.t; moved : int }
type transfer = { from : string; dest : string; amount : int }

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound
let plus k = function Some n -> Some (n + k) | None -> Some k

let rec apply b = function
  | [] -> Some b
  | t :: rest ->
    let left = Names.find t.from b.balances - t.amount in
    if left < 0 then None
    else
      let balances = b.balances |> Names.add t.from left |> Names.update t.dest (plus t.amount) in
      apply { balances; sizes = Ints.update t.amount (plus 1) b.sizes; moved = b.moved + t.amount } rest

let () =
  let accounts = int_of_string Sys.argv.(1) and batches = int_of_string Sys.argv.(2) in
  let names = Array.init accounts (fun i -> "account-" ^ string_of_int i) in
  let balances = Array.fold_left (fun tree name -> Names.add name 1000 tree) Names.empty names in
  let b = ref { balances; sizes = Ints.empty; moved = 0 } and refused = ref 0 in
  for _ = 1 to batches do
    let batch = List.init 4 (fun _ ->
      let from = names.(random accounts) in
      let dest = names.(random accounts) in
      { from; dest; amount = random 300 }) in
    match apply !b batch with Some next -> b := next | None -> incr refused
  done;
  Printf.printf "%d refused, %d moved, %d at most, %d sevens\n" !refused !b.moved
    (Names.fold (fun _ n most -> Int.max most n) !b.balances 0) (Option.value (Ints.find_opt 7 !b.sizes) ~default:0)
