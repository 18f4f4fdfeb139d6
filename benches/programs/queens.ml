(* Twin of queens.lam. *)

let rec is_safe (column : int) distance = function
  | [] -> true
  | other :: rest ->
    column <> other && column <> other + distance && column <> other - distance && is_safe column (distance + 1) rest

let rec add_queen column placed found =
  if column = 0 then found
  else add_queen (column - 1) placed (if is_safe column 1 placed then (column :: placed) :: found else found)

let rec placements size rows =
  if rows = 0 then [ [] ]
  else List.fold_left (fun found placed -> add_queen size placed found) [] (placements size (rows - 1))

let () =
  for position = 1 to Array.length Sys.argv - 1 do
    let size = int_of_string Sys.argv.(position) in
    Printf.printf "%d\n" (List.length (placements size size))
  done
