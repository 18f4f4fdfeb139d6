(* Twin of echo.lam. There can be only 128 domains, so each connection has a thread. *)

let echo socket =
  Unix.setsockopt socket TCP_NODELAY true;
  let input = Unix.in_channel_of_descr socket and output = Unix.out_channel_of_descr socket in
  try
    while true do
      output_string output (input_line input);
      output_char output '\n';
      flush output
    done
  with End_of_file | Sys_error _ -> Unix.close socket

let () =
  let listener = Unix.socket PF_INET SOCK_STREAM 0 in
  Unix.bind listener (ADDR_INET (Unix.inet_addr_loopback, 0));
  Unix.listen listener 4096;
  (match Unix.getsockname listener with ADDR_INET (_, port) -> Printf.printf "%d\n%!" port | ADDR_UNIX _ -> ());
  while true do
    ignore (Thread.create echo (fst (Unix.accept listener)))
  done
