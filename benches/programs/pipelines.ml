(* Twin of pipelines.lam. *)

type order = { customer : int; quantity : int; price : int }

let sum_of_squares count round =
  List.init count Fun.id
  |> List.map (fun n -> n * 3 + round)
  |> List.filter (fun n -> n mod 2 = 0)
  |> List.map (fun n -> n * n mod 1009)
  |> List.fold_left ( + ) 0

let revenue orders round =
  orders
  |> List.filter (fun o -> (o.customer + round) mod 3 <> 0)
  |> List.map (fun o -> (o.quantity, o.quantity * o.price))
  |> List.concat_map (fun (quantity, cost) -> if quantity > 5 then [ cost; -cost / 10 ] else [ cost ])
  |> List.fold_left ( + ) 0

let () =
  let count = int_of_string Sys.argv.(1) and rounds = int_of_string Sys.argv.(2) in
  let orders = List.init count (fun n -> { customer = n * 7 mod 101; quantity = n mod 9 + 1; price = n mod 50 + 10 }) in
  let total = ref 0 in
  for round = 1 to rounds do total := !total + sum_of_squares count round + revenue orders round done;
  Printf.printf "%d\n" !total
