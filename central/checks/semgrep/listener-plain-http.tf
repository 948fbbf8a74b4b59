# ruleid: listener-plain-http
resource "aws_lb_listener" "bad_1" {
  protocol = "HTTP"
  default_action {
    type = "forward"
  }
}

# ok: listener-plain-http
resource "aws_lb_listener" "good_1" {
  protocol = "HTTPS"
  default_action {
    type = "forward"
  }
}

# ok: listener-plain-http
resource "aws_lb_listener" "good_2" {
  protocol = "HTTP"
  default_action {
    type = "redirect"
    redirect {
      protocol    = "HTTPS"
      status_code = "HTTP_301"
    }
  }
}
